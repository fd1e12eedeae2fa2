#include <Eigen/IterativeLinearSolvers>
#include <reference/linalg.hpp>

#include "eigen_types.hpp"

namespace reference {
namespace {

template <class Preconditioner>
Iterate run_cg(const Matrix& a, const Vector& b, double rtol, std::int64_t maxiter) {
  const EigenSparse matrix = as_eigen(a);
  Eigen::ConjugateGradient<EigenSparse, Eigen::Lower | Eigen::Upper, Preconditioner> solver(matrix);
  solver.setTolerance(rtol).setMaxIterations(maxiter);
  const Eigen::VectorXcd x = solver.solve(as_eigen(b));
  // Eigen does not count the iteration in which it converges.
  return {to_vector(x), solver.iterations() + (solver.info() == Eigen::Success ? 1 : 0)};
}

}  // namespace

double relative_residual(const Matrix& a, const Vector& x, const Vector& b) {
  using Extended = std::complex<long double>;
  using Column = Eigen::Matrix<Extended, Eigen::Dynamic, 1>;
  const Column wide_x = as_eigen(x).cast<Extended>();
  const Column wide_b = as_eigen(b).cast<Extended>();
  const Column residual = wide_b - as_eigen(a).cast<Extended>() * wide_x;
  return static_cast<double>(residual.norm() / wide_b.norm());
}

double relative_error(const Vector& x, const Vector& expected) {
  const Eigen::VectorXcd difference = as_eigen(x) - as_eigen(expected);
  return difference.stableNorm() / as_eigen(expected).stableNorm();
}

Iterate cg(const Matrix& a, const Vector& b, bool jacobi, double rtol, std::int64_t maxiter) {
  return jacobi ? run_cg<Eigen::DiagonalPreconditioner<Complex>>(a, b, rtol, maxiter)
                : run_cg<Eigen::IdentityPreconditioner>(a, b, rtol, maxiter);
}

}  // namespace reference
