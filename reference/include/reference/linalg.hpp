#pragma once

#include <reference/sparse_algebra.hpp>

namespace reference {

/// |b - Ax| / |b|, in long double.
double relative_residual(const Matrix& a, const Vector& x, const Vector& b);

/// |x - expected| / |expected|.
double relative_error(const Vector& x, const Vector& expected);

/// The x of least norm that minimizes |b - Ax|^2 + damp^2 |x|^2.
Vector least_squares(const Matrix& a, const Vector& b, double damp = 0);

/// The ratio of the extreme eigenvalues of a positive definite matrix.
double condition_number(const Matrix& a);

/// The iterate after so many steps from zero, by Eigen's methods. `method` is cg, minres, gmres,
/// bicgstab, lsqr or lsmr. `m` approximates A's inverse, and least squares ignores it.
Vector iterate(const std::string& method, const Matrix& a, const Matrix& m, const Vector& b,
               std::int64_t steps, std::int64_t restart = 30);

// Preconditioners, as dense approximations of the inverse.

Matrix block_jacobi(const Matrix& a, std::int64_t block_size);

/// The polynomial in D^-1 A whose error is least from `low` to `high`, times D^-1.
Matrix chebyshev(const Matrix& a, int degree, double low, double high);

/// The rows are taken by rising `rank`.
Matrix symmetric_gauss_seidel(const Matrix& a, const Indices& rank);
Matrix ilu0(const Matrix& a, double shift = 0);
Matrix ic0(const Matrix& a, double shift = 0);
Matrix fsai(const Matrix& a);

}  // namespace reference
