#include <Eigen/Dense>
#include <Eigen/IterativeLinearSolvers>
#include <reference/linalg.hpp>

#include "eigen_types.hpp"

namespace reference {
namespace {

using Dense = Eigen::MatrixXcd;
using Eigen::VectorXcd;

template <class Solver>
VectorXcd run(Solver& solver, const Dense& a, const VectorXcd& b, std::int64_t steps) {
  if (steps == 0) return VectorXcd::Zero(a.cols());
  return solver.setTolerance(1e-15).setMaxIterations(steps).compute(a).solve(b);
}

// By its definition: the least residual over each cycle's Krylov space. The GMRES of Eigen 3.4 does
// not find that for complex numbers.
VectorXcd gmres(const Dense& a, const VectorXcd& b, std::int64_t steps, std::int64_t restart) {
  VectorXcd x = VectorXcd::Zero(a.cols());
  for (std::int64_t done = 0; done < steps; done += restart) {
    const VectorXcd r = b - a * x;
    Dense basis = Dense::Zero(a.rows(), std::min({restart, steps - done, a.rows()}));
    VectorXcd next = r;
    for (std::int64_t j = 0; j < basis.cols(); ++j) {
      for (int pass = 0; pass < 2; ++pass) next -= basis * (basis.adjoint() * next);
      basis.col(j) = next.normalized();
      next = a * basis.col(j);
    }
    x += basis * Dense(a * basis).completeOrthogonalDecomposition().solve(r);
  }
  return x;
}

VectorXcd cg(const Dense& a, const VectorXcd& b, std::int64_t steps) {
  Eigen::ConjugateGradient<Dense, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner>
      solver;
  return run(solver, a, b, steps);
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
  const VectorXcd difference = as_eigen(x) - as_eigen(expected);
  return difference.stableNorm() / as_eigen(expected).stableNorm();
}

Vector least_squares(const Matrix& a, const Vector& b, double damp) {
  Dense stacked(a.rows + a.columns, a.columns);
  stacked << Dense(as_eigen(a)), damp * Dense::Identity(a.columns, a.columns);
  VectorXcd padded = VectorXcd::Zero(stacked.rows());
  padded.head(a.rows) = as_eigen(b);
  Eigen::CompleteOrthogonalDecomposition<Dense> factors;
  return to_vector(factors.setThreshold(1e-11).compute(stacked).solve(padded));
}

double condition_number(const Matrix& a) {
  const Eigen::VectorXd values =
      Eigen::SelfAdjointEigenSolver<Dense>(Dense(as_eigen(a)), Eigen::EigenvaluesOnly)
          .eigenvalues();
  return values.maxCoeff() / values.minCoeff();
}

// Each is a plain method on a transformed system, which it equals in exact arithmetic.
Vector iterate(const std::string& method, const Matrix& a, const Matrix& m, const Vector& b,
               std::int64_t steps, std::int64_t restart) {
  const auto matrix = as_eigen(a);
  const VectorXcd rhs = as_eigen(b);
  const Dense inverse = as_eigen(m);
  const auto symmetric = [&](const Dense& left, const VectorXcd& right) {
    return method == "cg" || method == "lsqr" ? cg(left, right, steps)
                                              : gmres(left, right, steps, steps);
  };
  if (method == "lsqr" || method == "lsmr") {
    return to_vector(symmetric(matrix.adjoint() * Dense(matrix), matrix.adjoint() * rhs));
  }
  if (method == "cg" || method == "minres") {
    const Dense root = inverse.llt().matrixL();
    return to_vector(root * symmetric(root.adjoint() * (matrix * root), root.adjoint() * rhs));
  }
  const Dense product = matrix * inverse;
  if (method == "gmres") return to_vector(inverse * gmres(product, rhs, steps, restart));
  Eigen::BiCGSTAB<Dense, Eigen::IdentityPreconditioner> solver;
  return to_vector(inverse * run(solver, product, rhs, steps));
}

}  // namespace reference
