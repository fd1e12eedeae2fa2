#pragma once

#include <optional>

#include <cusk/linalg/options.hpp>

#include "precond/diagonal.hpp"

namespace cusk::detail {

inline bool is_least_squares(linalg::Method method) {
  return method == linalg::Method::lsqr || method == linalg::Method::lsmr;
}
inline bool is_cg(linalg::Method method) {
  return method == linalg::Method::cg || method == linalg::Method::fcg;
}
inline bool needs_hermitian(linalg::Method method) {
  return is_cg(method) || method == linalg::Method::minres;
}

/// Neither is automatic.
struct Choice {
  linalg::Method method;
  linalg::Precond precond;
  bool operator==(const Choice&) const = default;
};

/// Null if there is none.
template <class T>
const linalg::LinearOperator<T>* users_preconditioner(const linalg::SolverOptions& options) {
  return std::get_if<linalg::LinearOperator<T>>(&options.M.held);
}

/// Throws for options that are wrong, or do not suit each other or A.
template <class T>
void require_solvable(const linalg::LinearOperator<T>& a, const linalg::SolverOptions& options);

template <class T>
class SparseOperator;

/// Settles what the options leave open. `matrix` is null for a function and for least squares.
/// Waits.
template <class T>
Choice choose(const linalg::SolverOptions& options, const SparseOperator<T>* matrix,
              const DiagonalSurvey& diagonal);

}  // namespace cusk::detail
