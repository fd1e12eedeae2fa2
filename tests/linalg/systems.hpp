#pragma once

#include <array>

#include <reference/linalg.hpp>

#include <cusk/linalg.hpp>

#include "sparse/samples.hpp"

namespace support {

using cusk::linalg::LinearOperator;
using cusk::linalg::Method;
using cusk::linalg::Precond;
using cusk::linalg::Report;
using cusk::linalg::Solver;
using cusk::linalg::Status;

inline constexpr std::array all_methods{
    Method::cg,       Method::fcg, Method::minres, Method::gmres, Method::fgmres,
    Method::bicgstab, Method::idr, Method::lsqr,   Method::lsmr,  Method::cg_single_reduction};
inline constexpr std::array all_preconds{Precond::none,      Precond::jacobi, Precond::block_jacobi,
                                         Precond::chebyshev, Precond::sgs,    Precond::ilu0,
                                         Precond::ic0,       Precond::fsai};

inline bool is_cg(Method method) {
  return method == Method::cg || method == Method::fcg || method == Method::cg_single_reduction;
}

inline bool is_least_squares(Method method) {
  return method == Method::lsqr || method == Method::lsmr;
}

template <class T>
inline constexpr double default_rtol = epsilon<T> > 1e-10 ? 1e-5 : 1e-8;

/// A system on the device, with x at zero. Its checks use the values as rounded to T.
template <class T, class Index = std::int32_t>
struct System {
  System(const Matrix& matrix, const Vector& rhs)
      : a(to_device<T, Index>(matrix)), b(to_device<T>(rhs)), x(cusk::zeros<T>(matrix.columns)) {}
  explicit System(const Matrix& matrix) : System(matrix, Random().vector(matrix.rows)) {}

  cusk::linalg::Report solve(const cusk::linalg::SolverOptions& options = {}) const {
    return cusk::linalg::Solver<T>(a, options).solve(b, x);
  }

  double true_residual() const {
    return reference::relative_residual(to_reference(a), to_reference(x), to_reference(b));
  }

  cusk::sparse::Csr<T, Index> a;
  cusk::Array<T> b;
  cusk::Array<T> x;
};

/// Solves from zero, and expects the default tolerance to be met.
inline cusk::linalg::Report expect_converged(const System<double>& system,
                                             const cusk::linalg::SolverOptions& options) {
  system.x.assign(0);
  cusk::linalg::Report report = system.solve(options);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(system.true_residual(), 1.001e-8);
  return report;
}

/// D^H A D for a diagonal D of varied sizes, and of varied phases if T is complex. It keeps a
/// matrix Hermitian positive definite, and gives Jacobi something to do.
template <class T>
Matrix rescaled(Matrix a) {
  const auto factor = [](std::int64_t i) {
    return std::polar(1 + 0.25 * static_cast<double>(i % 7),
                      cusk::detail::is_complex<T> ? static_cast<double>(i % 5) : 0);
  };
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      a.data[k] *= std::conj(factor(i)) * factor(a.indices[k]);
    }
  }
  return a;
}

/// Each of its entries, zeros included, through products.
template <class T>
Matrix entries_of(const LinearOperator<T>& a) {
  const auto identity = cusk::sparse::eye<T>(a.shape(1)).to_dense();
  const auto entries = cusk::empty<T>(a.shape());
  for (std::int64_t j = 0; j < a.shape(1); ++j) a.matvec(identity(j), entries(cusk::slice(), j));
  const Vector values = to_reference(entries);
  std::vector<Triplet> triplets(values.size());
  for (std::int64_t k = 0; k < entries.size(); ++k) {
    triplets[k] = {k / a.shape(1), k % a.shape(1), values[k]};
  }
  return reference::from_triplets(a.shape(0), a.shape(1), triplets);
}

/// Diagonally dominant, with a dense first row and column: too uneven to slice.
inline Matrix arrow(std::int64_t n) {
  std::vector<Triplet> triplets{{0, 0, 3}};
  const double coupling = 1 / static_cast<double>(n);
  for (std::int64_t i = 1; i < n; ++i) {
    triplets.insert(
        triplets.end(),
        {{0, i, coupling}, {i, 0, coupling}, {i, i, 1 + static_cast<double>(i % 50) / 7}});
  }
  return reference::from_triplets(n, n, triplets);
}

}  // namespace support
