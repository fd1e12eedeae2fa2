#include <stdexcept>

#include <Eigen/Dense>
#include <Eigen/SparseLU>
#include <reference/factorizations.hpp>
#include <unsupported/Eigen/MatrixFunctions>

#include "eigen_types.hpp"

namespace reference {
namespace {

using Eigen::MatrixXcd;
using RowMajor = Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

MatrixXcd in(const DenseMatrix& a) {
  return Eigen::Map<const RowMajor>(a.elements.data(), a.rows, a.columns);
}

DenseMatrix out(const MatrixXcd& a) {
  const RowMajor rows = a;
  return {a.rows(), a.cols(), {rows.data(), rows.data() + rows.size()}};
}

// Eigen checks shapes only in a debug build.
void require(bool do_shapes_fit) {
  if (!do_shapes_fit) throw std::invalid_argument("the matrices' shapes do not fit");
}

}  // namespace

DenseMatrix densified(const Matrix& a) { return {a.rows, a.columns, to_dense(a)}; }
DenseMatrix identity(std::int64_t n) { return on_diagonal(Vector(n, 1), n, n); }

DenseMatrix on_diagonal(const Vector& values, std::int64_t rows, std::int64_t columns) {
  require(std::ssize(values) == std::min(rows, columns));
  DenseMatrix a{rows, columns, Vector(rows * columns)};
  for (std::int64_t i = 0; i < std::ssize(values); ++i) a(i, i) = values[i];
  return a;
}

DenseMatrix operator*(const DenseMatrix& a, const DenseMatrix& b) {
  require(a.columns == b.rows);
  return out(in(a)*in(b));
}

DenseMatrix operator*(Complex factor, const DenseMatrix& a) { return out(factor * in(a)); }

DenseMatrix operator+(const DenseMatrix& a, const DenseMatrix& b) {
  require(a.rows == b.rows && a.columns == b.columns);
  return out(in(a) + in(b));
}

DenseMatrix operator-(const DenseMatrix& a, const DenseMatrix& b) { return a + -1 * b; }
DenseMatrix transpose(const DenseMatrix& a) { return out(in(a).transpose()); }
DenseMatrix adjoint(const DenseMatrix& a) { return out(in(a).adjoint()); }

DenseMatrix triangle(const DenseMatrix& a, bool lower) {
  const MatrixXcd whole = in(a);
  return lower ? out(whole.triangularView<Eigen::Lower>())
               : out(whole.triangularView<Eigen::Upper>());
}

double frobenius(const DenseMatrix& a) { return as_eigen(a.elements).blueNorm(); }
double one_norm(const DenseMatrix& a) { return in(a).cwiseAbs().colwise().sum().maxCoeff(); }

DenseMatrix solve(const DenseMatrix& a, const DenseMatrix& b) {
  require(a.rows == b.rows);
  return out(in(a).partialPivLu().solve(in(b)));
}

Vector solve(const Matrix& a, const Vector& b) {
  using Columns = Eigen::SparseMatrix<Complex>;
  const Eigen::SparseLU<Columns> factors{Columns(as_eigen(a))};
  return to_vector(factors.solve(as_eigen(b)));
}

Complex determinant(const DenseMatrix& a) { return in(a).partialPivLu().determinant(); }
DenseMatrix cholesky(const DenseMatrix& a) { return out(in(a).llt().matrixL()); }

Vector singular_values(const DenseMatrix& a) {
  const Eigen::VectorXd values = Eigen::JacobiSVD<MatrixXcd>(in(a)).singularValues();
  return {values.begin(), values.end()};
}

Vector hermitian_eigenvalues(const DenseMatrix& a, const DenseMatrix& b) {
  const Eigen::VectorXd values = Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXcd>(
                                     in(a), in(b), Eigen::EigenvaluesOnly | Eigen::Ax_lBx)
                                     .eigenvalues();
  return {values.begin(), values.end()};
}

Vector eigenvalues(const DenseMatrix& a) {
  return to_vector(Eigen::ComplexEigenSolver<MatrixXcd>(in(a), false).eigenvalues());
}

DenseMatrix pseudo_inverse(const DenseMatrix& a, double threshold) {
  Eigen::CompleteOrthogonalDecomposition<MatrixXcd> factors;
  factors.setThreshold(threshold).compute(in(a));
  return out(factors.solve(in(identity(a.rows))));
}

DenseMatrix exponential(const DenseMatrix& a) { return out(in(a).exp()); }

}  // namespace reference
