#pragma once

#include "factor/checks.hpp"

namespace support {

/// Where a matrix of 10,000 rows or more is factored, if it needs no more than cuDSS's pivoting.
inline cusk::Device home_of_large_factors() {
  return CUSK_WITH_CUDSS != 0 ? cusk::Device::current() : cusk::Device::cpu();
}

inline Csr<double> line(int64_t n, double below, double diagonal, double above) {
  return to_device<double>(tridiagonal(n, below, diagonal, above));
}

inline Csr<double> helmholtz(int64_t n, double shift) {
  return cusk::sparse::gallery::poisson5(n) - shift * cusk::sparse::eye<double>(n * n);
}

/// A staggered grid with walls all round, so that the pressure has an arbitrary constant.
inline Csr<double> stokes(int64_t n) {
  const auto cells = cusk::sparse::eye<double>(n);
  const auto step = cusk::sparse::diags<double>({1, -1}, {0, -1}, {n, n - 1});
  const auto along = line(n - 1, -1, 2, -1);
  const auto across = line(n, -1, 2, -1);
  const auto divergence =
      cusk::sparse::hstack({cusk::sparse::kron(cells, step), cusk::sparse::kron(step, cells)});
  const auto viscosity = cusk::sparse::block_diag(
      {cusk::sparse::kronsum(along, across), cusk::sparse::kronsum(across, along)});
  return cusk::sparse::bmat<double, int32_t>(
      {{viscosity, divergence.transpose()}, {divergence, std::nullopt}});
}

/// Nothing on the diagonal, so that it takes pivoting.
inline Matrix shuffled(const Matrix& a) {
  Indices rows(a.rows);
  Indices columns(a.rows);
  for (int64_t i = 0; i < a.rows; ++i) {
    rows[i] = (i + a.rows / 2) % a.rows;
    columns[i] = i;
  }
  return reference::submatrix(a, rows, columns);
}

}  // namespace support
