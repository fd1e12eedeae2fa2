#include "support/matrices.hpp"

#include <algorithm>

namespace support {

testing::AssertionResult same_matrix(const Matrix& actual, const Matrix& expected,
                                     double tolerance) {
  if (actual.rows != expected.rows || actual.columns != expected.columns) {
    return testing::AssertionFailure() << "the shape is " << actual.rows << " x " << actual.columns;
  }
  if (actual.indptr != expected.indptr || actual.indices != expected.indices) {
    return testing::AssertionFailure() << "the patterns differ, with " << actual.data.size()
                                       << " and " << expected.data.size() << " entries";
  }
  for (std::int64_t row = 0; row < expected.rows; ++row) {
    double largest = 0;
    for (auto k = expected.indptr[row]; k < expected.indptr[row + 1]; ++k) {
      largest = std::max(largest, std::abs(expected.data[k]));
    }
    for (auto k = expected.indptr[row]; k < expected.indptr[row + 1]; ++k) {
      if (!(std::abs(actual.data[k] - expected.data[k]) <= tolerance * largest)) {
        return testing::AssertionFailure()
               << "entry " << k << " is " << actual.data[k] << ", not " << expected.data[k];
      }
    }
  }
  return testing::AssertionSuccess();
}

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  return std::uniform_int_distribution<std::int64_t>(low, high)(engine_);
}

Complex Random::value() {
  std::uniform_real_distribution<double> part(-1, 1);
  const double real = part(engine_);
  return {real, part(engine_)};
}

Vector Random::vector(std::int64_t length) {
  Vector values(length);
  for (Complex& element : values) element = value();
  return values;
}

Matrix tridiagonal(std::int64_t n, double below, double diagonal, double above) {
  std::vector<Triplet> triplets;
  for (std::int64_t i = 0; i < n; ++i) {
    if (i > 0) triplets.push_back({i, i - 1, below});
    triplets.push_back({i, i, diagonal});
    if (i + 1 < n) triplets.push_back({i, i + 1, above});
  }
  return reference::from_triplets(n, n, triplets);
}

Matrix from_dense(std::int64_t columns, const Vector& row_major) {
  std::vector<Triplet> triplets;
  for (std::int64_t k = 0; k < std::ssize(row_major); ++k) {
    if (row_major[k] != 0.0) triplets.push_back({k / columns, k % columns, row_major[k]});
  }
  return reference::from_triplets(std::ssize(row_major) / columns, columns, triplets);
}

}  // namespace support
