#include "sparse/samples.hpp"

namespace support {

Vector small_integers(int64_t count, Random& random) {
  Vector values(count);
  for (Complex& value : values) {
    value.real(static_cast<double>(random.integer(-3, 3)));
    value.imag(static_cast<double>(random.integer(-1, 1)));
  }
  return values;
}

Indices random_indices(int64_t count, int64_t low, int64_t high, Random& random) {
  Indices indices(count);
  for (int64_t& index : indices) index = random.integer(low, high);
  return indices;
}

Matrix scattered(int64_t rows, int64_t columns, int64_t count, Random& random) {
  std::vector<Triplet> triplets(rows * columns == 0 ? 0 : count);
  for (Triplet& t : triplets) t = {random.integer(0, rows - 1), random.integer(0, columns - 1), 0};
  Matrix a = reference::from_triplets(rows, columns, triplets);
  a.data = small_integers(std::ssize(a.data), random);
  return a;
}

Matrix arrow(int64_t n, Random& random) {
  std::vector<Triplet> triplets;
  for (int64_t i = 0; i < n; ++i) {
    triplets.insert(triplets.end(), {{i, i, 0}, {1, i, 0}, {i, 2, 0}});
  }
  Matrix a = reference::from_triplets(n, n, triplets);
  a.data = small_integers(std::ssize(a.data), random);
  return a;
}

Matrix laid_out(int64_t rows, int64_t columns, const std::vector<Placed>& blocks) {
  std::vector<Triplet> triplets;
  for (const auto& [block, row, column] : blocks) {
    for (const Triplet& t : reference::triplets_of(block, row, column)) triplets.push_back(t);
  }
  return reference::from_triplets(rows, columns, triplets);
}

const std::map<std::string, Matrix>& samples() {
  static Random random;
  static const std::map<std::string, Matrix> all{
      {"square", scattered(300, 300, 2500, random)},
      {"wide, with long rows", scattered(6, 12'000, 120'000, random)},
      {"tall, with empty rows", scattered(3000, 42, 900, random)},
      {"arrow", arrow(600, random)},
      {"one element", from_dense(1, {2})},
      {"no entries", scattered(6, 6, 0, random)},
      {"no rows", scattered(0, 6, 0, random)},
      {"no columns", scattered(6, 0, 0, random)},
      {"nothing", scattered(0, 0, 0, random)}};
  return all;
}

}  // namespace support
