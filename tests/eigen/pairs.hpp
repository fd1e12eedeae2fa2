#pragma once

#include <algorithm>

#include "factor/checks.hpp"

namespace support {

/// Holds pairs to the expected values, to their residuals on the host, and to their report.
inline void expect_pairs(const Matrix& a, const Matrix& m, const Vector& values,
                         const DenseMatrix& vectors, const cusk::linalg::EigenReport& report,
                         double tol, double epsilon) {
  ASSERT_TRUE(report.converged()) << report;
  ASSERT_EQ(vectors.columns, std::ssize(values));
  const double floor =
      100 * epsilon * std::ranges::max(row_norms(a, 1)) / std::ranges::min(row_norms(m, 2));
  const Batch columns = split(transpose(vectors).elements, a.rows, 1);
  for (std::size_t j = 0; j < values.size(); ++j) {
    const DenseMatrix ax{a.rows, 1, multiply(a, columns[j].elements)};
    const DenseMatrix mx{a.rows, 1, multiply(m, columns[j].elements)};
    const double residual = frobenius(ax - values[j] * mx) / frobenius(mx);
    EXPECT_LE(residual, tol * std::abs(values[j]) + floor) << j;
    EXPECT_NEAR(report.residuals.at(j), residual, floor / 10) << j;
    EXPECT_NEAR((adjoint(columns[j]) * mx)(0, 0).real(), 1, 1000 * epsilon) << j;
  }
}

inline Matrix unit_mass(int64_t n) { return reference::diagonal_matrix(Vector(n, 1)); }

/// Such as a string's consistent mass matrix.
inline Matrix banded_mass(int64_t n) { return tridiagonal(n, 0.25, 1, 0.25); }

/// The k values that score highest.
template <class Score>
Vector best(Vector values, int64_t k, const Score& score) {
  std::ranges::stable_sort(values, std::greater<>(), score);
  values.resize(k);
  return values;
}

template <class T>
LinearOperator<T> as_function(const Csr<T>& a) {
  return {a.shape(), [a](const cusk::Array<const T>& x, cusk::Array<T>& y) { matmul(a, x, y); },
          [h = a.adjoint()](const cusk::Array<const T>& x, cusk::Array<T>& y) { matmul(h, x, y); }};
}

}  // namespace support
