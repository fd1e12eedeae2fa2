#pragma once

// Test data.

#include <random>

#include "support/checks.hpp"
#include "support/transfer.hpp"

namespace support {

/// The same shape and pattern, and values within `tolerance` of the largest expected one in the
/// row.
testing::AssertionResult same_matrix(const Matrix& actual, const Matrix& expected,
                                     double tolerance = 0);

/// Seeded, so that a failure repeats.
class Random {
 public:
  /// From `low` to `high`, inclusive.
  std::int64_t integer(std::int64_t low, std::int64_t high);

  /// Both parts are in (-1, 1).
  Complex value();
  Vector vector(std::int64_t length);

 private:
  std::mt19937_64 engine_{20240229};
};

/// The tridiagonal matrix (below, diagonal, above).
Matrix tridiagonal(std::int64_t n, double below = -1, double diagonal = 2, double above = -1);

Matrix from_dense(std::int64_t columns, const Vector& row_major);

}  // namespace support
