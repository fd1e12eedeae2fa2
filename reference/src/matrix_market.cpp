#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <reference/sparse.hpp>

namespace reference {

namespace {

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) {
    std::ifstream file(path);
    std::getline(file, banner_);
    std::transform(banner_.begin(), banner_.end(), banner_.begin(),
                   [](char c) { return std::tolower(c); });
    for (std::string line; std::getline(file, line);) {
      numbers_ << line.substr(0, line.find('%')) << '\n';
    }
  }

  Matrix read() {
    const auto rows = next<std::int64_t>();
    const std::int64_t columns = next_unless_vector();
    if (says("array")) {
      const std::int64_t below = says("skew") ? 1 : 0;
      for (std::int64_t j = 0; j < columns; ++j) {
        for (std::int64_t i = says("general") ? 0 : j + below; i < rows; ++i) read_entry(i, j);
      }
    } else {
      for (auto count = next<std::int64_t>(); count > 0; --count) {
        const auto i = next<std::int64_t>();
        read_entry(i - 1, next_unless_vector() - 1);
      }
    }
    return from_triplets(rows, columns, triplets_);
  }

 private:
  bool says(const char* word) const { return banner_.find(word) != std::string::npos; }

  template <class Number>
  Number next() {
    Number number{};
    if (!(numbers_ >> number)) throw std::runtime_error("the reference cannot read this file");
    return number;
  }

  std::int64_t next_unless_vector() { return says("vector") ? 1 : next<std::int64_t>(); }

  void read_entry(std::int64_t i, std::int64_t j) {
    const double real = says("pattern") ? 1 : next<double>();
    const Complex value(real, says("complex") ? next<double>() : 0);
    triplets_.push_back({i, j, value});
    if (i == j || says("general")) return;
    triplets_.push_back(
        {j, i, says("skew") ? -value : (says("hermitian") ? std::conj(value) : value)});
  }

  std::string banner_;
  std::stringstream numbers_;
  std::vector<Triplet> triplets_;
};

}  // namespace

Matrix read_matrix_market(const std::filesystem::path& path) { return Reader(path).read(); }

}  // namespace reference
