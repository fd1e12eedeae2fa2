#include <algorithm>

#include "operator/vector_kernels.hpp"
#include "solver/parts.hpp"
#include "solver/problems.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

template <class T>
KrylovPointer<T> method_for(const Parts<T>& parts, const Problem<T>& problem,
                            const linalg::SolverOptions& options) {
  const Choice& choice = parts.choice;
  if constexpr (std::is_same_v<T, double>) {
    // A projected problem has no slices.
    if (choice.method == Method::cg && parts.preconditioner && problem.a.sliced() != nullptr) {
      if (const auto cycle = parts.preconditioner->current().as_float_cycle()) {
        return make_cg_in_cycle(problem, *cycle);
      }
    }
  }
  const auto within_rows = [&](int64_t count) {
    return static_cast<int>(
        std::clamp<int64_t>(problem.space.whole_rows(problem.a.shape()[0]), 1, count));
  };
  // Factors need a second step only where they are old, or of a singular matrix.
  constexpr int64_t restart_with_factors = 8;
  constexpr int64_t stronger_restart = 100;
  const int64_t restart =
      std::max(options.restart, choice.rung == Rung::stronger ? stronger_restart : 0);
  switch (choice.method) {
    case Method::direct: return make_gmres(problem, within_rows(restart_with_factors), true);
    case Method::minres: return make_minres(problem);
    case Method::gmres: return make_gmres(problem, within_rows(restart), false);
    case Method::fgmres: return make_gmres(problem, within_rows(restart), true);
    case Method::bicgstab: return make_bicgstab(problem);
    case Method::idr: return make_idr(problem, within_rows(options.shadow_vectors));
    case Method::lsqr: return make_lsqr(problem);
    case Method::lsmr: return make_lsmr(problem);
    case Method::cg_single_reduction: return make_single_reduction_cg(problem);
    default: return make_cg(problem, choice.method == Method::fcg);
  }
}

}  // namespace

template <class T>
std::optional<linalg::LinearOperator<T>> preconditioner_of(const Parts<T>& parts,
                                                           const linalg::SolverOptions& options) {
  if (parts.preconditioner) return linalg::LinearOperator<T>(Unchecked{}, parts.preconditioner);
  if (parts.inverse) return linalg::LinearOperator<T>(Unchecked{}, parts.inverse);
  const auto* given = users_preconditioner<T>(options);
  return given != nullptr ? std::optional(*given) : std::nullopt;
}

template <class T>
void make_method(Parts<T>& parts, const linalg::LinearOperator<T>& a,
                 const linalg::SolverOptions& options) {
  parts.method.reset();
  const auto m = preconditioner_of(parts, options);
  Problem<T> problem{.a = parts.fast, .is_negative = parts.choice.is_negative};
  if (parts.adjoint) {
    std::optional<std::pair<FastOperator<T>, FastOperator<T>>> both;
    if (m) {
      both.emplace(FastOperator<T>(*m, false), FastOperator<T>(m->adjoint(), false));
    }
    const auto weights = parts.penalties ? parts.penalties->weights() : std::nullopt;
    if (const auto factors = weights ? weights : parts.column_scales) {
      const auto apply = [scales = *factors](const Array<const T>& x, const Array<T>& y) {
        multiply_elements<T>(scales, x, y);
      };
      const FastOperator<T> scaling({a.shape(1), a.shape(1)}, a.device(), apply, true);
      both.emplace(scaling, scaling);
    }
    problem = least_squares_problem(parts.fast, parts.adjoint->fast(), options.damp, both);
  } else if (m) {
    problem.m = preconditioning_by(*m);
  } else if (parts.penalties) {
    problem.m.diagonal = parts.penalties->weights();
  }
  // Multigrid leaves the constant alone, and is done long before rounding could build it up.
  const bool projects_outside_only =
      parts.choice.has_constant_null_space && parts.choice.precond == Precond::amg;
  if (parts.projection && !projects_outside_only) problem = projected(problem, *parts.projection);
  problem.space = a.implementation().space();
  KrylovPointer<T> method = method_for(parts, problem, options);
  method->record();
  parts.method = std::move(method);
  parts.recorded_generation = generation_of(a, m);
}

#define CUSK_INSTANTIATE(T)                                              \
  template std::optional<linalg::LinearOperator<T>> preconditioner_of(   \
      const Parts<T>&, const linalg::SolverOptions&);                    \
  template void make_method(Parts<T>&, const linalg::LinearOperator<T>&, \
                            const linalg::SolverOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
