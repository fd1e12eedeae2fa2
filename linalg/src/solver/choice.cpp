#include "solver/choice.hpp"

#include <cusk/internal/operands.hpp>

#include "krylov/krylov.hpp"
#include "precond/state.hpp"
#include "solver/validation.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

void require_consistent(const linalg::SolverOptions& options) {
  validate(linalg::SolveOptions{options.rtol, options.atol, options.maxiter});
  validate(options.precond_options);
  require_within("restart", options.restart, 1, 2000);
  require_within("shadow_vectors", options.shadow_vectors, 1, most_shadow_vectors);
  require_not_negative("damp", options.damp);
  const bool has_m = options.M.held.index() != 0;
  if (options.precond != Precond::automatic && has_m != (options.precond == Precond::user)) {
    throw ValueError(fmt::format("precond is {}, but M is {}", to_string(options.precond),
                                 has_m ? "given too" : "not given"));
  }
  if (!is_least_squares(options.method)) {
    if (options.damp != 0) throw ValueError("damp needs the method lsqr or lsmr");
    return;
  }
  if (!options.null_space.empty()) throw ValueError("least squares needs and takes no null_space");
  if (!has_m && options.precond != Precond::automatic && options.precond != Precond::none &&
      options.precond != Precond::jacobi) {
    throw ValueError(
        fmt::format("least squares takes the preconditioner jacobi or your own, not {}",
                    to_string(options.precond)));
  }
}

template <class T>
Method method_for(const linalg::SolverOptions& options, const SparseOperator<T>* matrix,
                  const DiagonalSurvey& diagonal) {
  const auto* m = users_preconditioner<T>(options);
  const bool may_vary = m != nullptr && m->implementation().is_function();
  if (matrix != nullptr && !matrix->find_non_hermitian()) {
    if (!diagonal.not_positive) return may_vary ? Method::fcg : Method::cg;
    const bool m_is_definite = options.precond == Precond::automatic ||
                               options.precond == Precond::none ||
                               options.precond == Precond::jacobi;
    if (m == nullptr && m_is_definite) return Method::minres;
  }
  return may_vary ? Method::fgmres : Method::gmres;
}

}  // namespace

template <class T>
void require_solvable(const linalg::LinearOperator<T>& a, const linalg::SolverOptions& options) {
  require_consistent(options);
  if (a.shape(0) != a.shape(1) && !is_least_squares(options.method)) {
    throw ShapeError(fmt::format(
        "the matrix must be square, but has shape {}; the methods lsqr and lsmr take any shape",
        to_string(a.shape())));
  }
  if (options.M.held.index() == 0) return;
  const auto* m = users_preconditioner<T>(options);
  if (m == nullptr) throw ValueError("M has another scalar type than the matrix");
  require_same_device("M", m->device(), "the matrix", a.device());
  if (m->shape() != Shape(a.shape(1), a.shape(1))) {
    throw ShapeError(fmt::format("M has shape {}, but the matrix has shape {}",
                                 to_string(m->shape()), to_string(a.shape())));
  }
}

template <class T>
Choice choose(const linalg::SolverOptions& options, const SparseOperator<T>* matrix,
              const DiagonalSurvey& diagonal) {
  const Method method =
      options.method == Method::automatic ? method_for(options, matrix, diagonal) : options.method;
  if (users_preconditioner<T>(options) != nullptr) return {method, Precond::user};
  if (options.precond != Precond::automatic) return {method, options.precond};
  const bool jacobi_suits =
      matrix != nullptr && !diagonal.not_invertible && !(is_cg(method) && diagonal.not_positive);
  return {method, jacobi_suits ? Precond::jacobi : Precond::none};
}

#define CUSK_INSTANTIATE(T)                                                                       \
  template void require_solvable(const linalg::LinearOperator<T>&, const linalg::SolverOptions&); \
  template Choice choose(const linalg::SolverOptions&, const SparseOperator<T>*,                  \
                         const DiagonalSurvey&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
