#pragma once

// Test data, and the way between cusk's types and the reference's.

#include <random>
#include <vector>

#include <reference/sparse.hpp>

#include <cusk/sparse.hpp>

#include "support/checks.hpp"

namespace support {

using reference::Complex;
using reference::Matrix;
using reference::Triplet;
using reference::Vector;

/// A real T takes the real part.
template <class T>
T narrow(Complex value) {
  if constexpr (cusk::detail::is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
cusk::Array<T> to_device(const Vector& values) {
  std::vector<T> host;
  for (const Complex value : values) host.push_back(narrow<T>(value));
  return cusk::asarray(host);
}

template <class Index>
cusk::Array<Index> indices_to_device(const std::vector<std::int64_t>& indices) {
  return cusk::asarray(std::vector<Index>(indices.begin(), indices.end()));
}

template <class T, class Index = std::int32_t>
cusk::sparse::Csr<T, Index> to_device(const Matrix& a) {
  return cusk::sparse::Csr<T, Index>::borrow(
      {a.rows, a.columns}, indices_to_device<Index>(a.indptr), indices_to_device<Index>(a.indices),
      to_device<T>(a.data));
}

template <class T>
Vector to_reference(const cusk::Array<T>& array) {
  const auto host = array.to_vector();
  return {host.begin(), host.end()};
}

template <class T, class Index>
Matrix to_reference(const cusk::sparse::Csr<T, Index>& a) {
  const auto indptr = a.indptr().to_vector();
  const auto indices = a.indices().to_vector();
  return {a.shape(0),
          a.shape(1),
          {indptr.begin(), indptr.end()},
          {indices.begin(), indices.end()},
          to_reference(a.data())};
}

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
