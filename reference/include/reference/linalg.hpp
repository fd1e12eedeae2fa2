#pragma once

#include <reference/sparse.hpp>

namespace reference {

/// |b - Ax| / |b|, in long double.
double relative_residual(const Matrix& a, const Vector& x, const Vector& b);

/// |x - expected| / |expected|.
double relative_error(const Vector& x, const Vector& expected);

struct Iterate {
  Vector x;
  std::int64_t iterations;
};

/// Eigen's conjugate gradients, from zero.
Iterate cg(const Matrix& a, const Vector& b, bool jacobi, double rtol, std::int64_t maxiter);

}  // namespace reference
