#pragma once

// Hermitian spectra that are known, and the check of eigsh against them.

#include <numbers>

#include "eigen/pairs.hpp"

namespace support {

template <class T>
void expect_spectrum(const Csr<T>& a, const Matrix& m,
                     const cusk::linalg::Eigenpairs<cusk::detail::Real<T>, T>& found,
                     const Vector& expected) {
  const Matrix host = to_reference(a);
  const Vector values = to_reference(found.eigenvalues);
  const DenseMatrix vectors = batch_of(found.eigenvectors)[0];
  expect_pairs(host, m, values, vectors, found.report, default_rtol<T>, epsilon<T>);
  EXPECT_EQ(values.size(), expected.size());
  const double floor = 200 * epsilon<T> * std::ranges::max(row_norms(host, 1));
  const double largest = std::abs(best(expected, 1, [](Complex z) { return std::abs(z); })[0]);
  EXPECT_TRUE(are_among(values, expected, default_rtol<T> * largest + floor)) << found.report;
  DenseMatrix weighted = transpose(vectors);
  for (int64_t j = 0; j < weighted.rows; ++j) {
    const auto row = weighted.elements.begin() + j * m.rows;
    std::ranges::copy(multiply(m, Vector(row, row + m.rows)), row);
  }
  EXPECT_TRUE(is_near(adjoint(vectors) * transpose(weighted), identity(vectors.columns),
                      1000 * epsilon<T>));
}

inline double rising(Complex value) { return value.real(); }
inline double falling(Complex value) { return -value.real(); }

/// Of the five-point or the seven-point Laplacian, most of them repeated.
inline Vector grid_eigenvalues(int64_t n, int dimensions) {
  Vector values{0};
  for (int axis = 0; axis < dimensions; ++axis) {
    Vector sums;
    for (int64_t i = 1; i <= n; ++i) {
      const double angle =
          std::numbers::pi * static_cast<double>(i) / static_cast<double>(2 * n + 2);
      for (const Complex value : values) sums.push_back(value + std::pow(2 * std::sin(angle), 2));
    }
    values = sums;
  }
  return values;
}

}  // namespace support
