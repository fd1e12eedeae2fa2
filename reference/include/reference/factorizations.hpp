#pragma once

#include <reference/sparse.hpp>

namespace reference {

/// Row-major.
struct DenseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Vector elements;

  Complex& operator()(std::int64_t i, std::int64_t j) { return elements[i * columns + j]; }
  Complex operator()(std::int64_t i, std::int64_t j) const { return elements[i * columns + j]; }
};

DenseMatrix densified(const Matrix& a);
DenseMatrix identity(std::int64_t n);

/// Zero but for `values` on the diagonal.
DenseMatrix on_diagonal(const Vector& values, std::int64_t rows, std::int64_t columns);

DenseMatrix operator*(const DenseMatrix& a, const DenseMatrix& b);
DenseMatrix operator*(Complex factor, const DenseMatrix& a);
DenseMatrix operator+(const DenseMatrix& a, const DenseMatrix& b);
DenseMatrix operator-(const DenseMatrix& a, const DenseMatrix& b);
DenseMatrix transpose(const DenseMatrix& a);
DenseMatrix adjoint(const DenseMatrix& a);
DenseMatrix triangle(const DenseMatrix& a, bool lower);
double frobenius(const DenseMatrix& a);
double one_norm(const DenseMatrix& a);

DenseMatrix solve(const DenseMatrix& a, const DenseMatrix& b);
Vector solve(const Matrix& a, const Vector& b);
Complex determinant(const DenseMatrix& a);
DenseMatrix cholesky(const DenseMatrix& a);

/// Falling.
Vector singular_values(const DenseMatrix& a);

/// Of a x = w b x, rising.
Vector hermitian_eigenvalues(const DenseMatrix& a, const DenseMatrix& b);

Vector eigenvalues(const DenseMatrix& a);

/// Pivots below `threshold` times the largest count as zero.
DenseMatrix pseudo_inverse(const DenseMatrix& a, double threshold);

DenseMatrix exponential(const DenseMatrix& a);

}  // namespace reference
