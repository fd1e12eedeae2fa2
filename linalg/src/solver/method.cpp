// Puts together the operators that a method iterates with, and makes the method.

#include <algorithm>

#include "base/vector_kernels.hpp"
#include "operator/corrections.hpp"
#include "solver/parts.hpp"

namespace cusk::detail {
namespace {

// second(first(x)).
FastOperator chained(const FastOperator& first, const FastOperator& second, const Vector& between) {
  const auto apply = [=](const Vector& x, const Vector& y) {
    first.apply(x, between);
    second.apply(between, y);
  };
  return {{second.shape()[0], first.shape()[1]},
          first.dtype(),
          first.device(),
          apply,
          first.recordable() && second.recordable()};
}

// [A; damp I].
Problem damped(const FastOperator& a, const FastOperator& adjoint, double damp) {
  const int64_t rows = a.shape()[0];
  const int64_t columns = a.shape()[1];
  const auto forwards = [=](const Vector& x, const Vector& y) {
    a.apply(x, y(slice(rows)));
    scale(damp, x, y(slice(rows, none)));
  };
  const auto backwards = [=](const Vector& y, const Vector& x) {
    adjoint.apply(y(slice(rows)), x);
    add_scaled(x, damp, y(slice(rows, none)), x);
  };
  return {{{rows + columns, columns}, a.dtype(), a.device(), forwards, a.recordable()},
          Preconditioning{},
          FastOperator({columns, rows + columns}, a.dtype(), a.device(), backwards,
                       adjoint.recordable())};
}

Preconditioning preconditioning_by(const SharedOperator& m) {
  if (auto diagonal = m->as_diagonal()) return {.diagonal = std::move(diagonal)};
  return {.general = FastOperator(m, false)};
}

// -M, since MINRES needs a positive one.
Preconditioning negated(const SharedOperator& m) {
  const auto apply = [m](const Vector& x, const Vector& y) {
    m->apply(x, y);
    scale(-1, y, y);
  };
  return {.general = FastOperator(m->shape(), m->dtype(), m->device(), apply, m->recordable())};
}

// Every product, and every use of a general M, ends with the projection.
Problem projected(const Problem& problem, const Projection& projection) {
  const auto then_project = [&projection](const FastOperator& first) {
    const auto apply = [first, projection](const Vector& x, const Vector& y) {
      first.apply(x, y);
      projection.remove_from(y);
    };
    return FastOperator(first.shape(), first.dtype(), first.device(), apply, first.recordable());
  };
  Problem result{then_project(problem.a), problem.m, {}, problem.is_negative};
  if (problem.m.general) result.m.general = then_project(*problem.m.general);
  return result;
}

Problem weighted(Problem problem, const RowWeights& rows) {
  const Vector between = problem.a.new_operand();
  problem.a = chained(problem.a, FastOperator(diagonal_operator(rows.weights)), between);
  problem.m.general =
      chained(FastOperator(diagonal_operator(rows.inverses)), problem.m.general.value(), between);
  problem.row_weights = rows.weights;
  return problem;
}

SharedOperator preconditioner_of(const Parts& parts, const linalg::SolverOptions& options) {
  return parts.preconditioner ? parts.preconditioner : options.M.held;
}

Traits traits_of_operator(const SharedOperator& m) {
  const auto* node = dynamic_cast<const PreconditionerNode*>(m.get());
  return node != nullptr ? node->traits() : Traits{};
}

KrylovPointer new_method(const Parts& parts, const Problem& problem,
                         const linalg::SolverOptions& options) {
  const Choice& choice = parts.choice;
  const FloatCycle* cycle =
      parts.preconditioner ? parts.preconditioner->impl().as_float_cycle() : nullptr;
  // A projected problem has no slices.
  if (cycle != nullptr && choice.method == linalg::Method::cg &&
      problem.a.dtype() == dtype_of<double>() && problem.a.is_sliced()) {
    return make_cg_in_cycle(problem, *cycle);
  }
  const auto within_rows = [&](int64_t count) {
    return static_cast<int>(
        std::clamp<int64_t>(problem.space.whole_rows(problem.a.shape()[0]), 1, count));
  };
  // Factors need a second step only where they are old, or of a singular matrix.
  constexpr int64_t restart_with_factors = 8;
  constexpr int64_t stronger_restart = 100;
  int64_t restart = options.restart;
  if (restart == linalg::SolverOptions{}.restart) {
    restart = std::max(restart, traits_of_operator(preconditioner_of(parts, options)).restart);
  }
  if (choice.kind == AttemptKind::stronger) restart = std::max(restart, stronger_restart);
  if (choice.method == linalg::Method::direct) restart = restart_with_factors;
  return row_of(choice.method)
      .make(problem, {within_rows(restart), within_rows(options.shadow_vectors)});
}

Problem least_squares_problem_for(const Parts& parts, const SharedOperator& m, double damp) {
  std::optional<std::pair<FastOperator, FastOperator>> both;
  if (m) both.emplace(FastOperator(m, false), FastOperator(adjoint_of(*m), false));
  const auto weights = parts.penalties ? parts.penalties->weights() : std::nullopt;
  if (const auto scales = weights ? weights : parts.column_scales) {
    const FastOperator scaling(diagonal_operator(*scales));
    both.emplace(scaling, scaling);
  }
  const FastOperator& adjoint = parts.adjoint.value().fast();
  Problem plain = damp == 0 ? Problem{parts.fast, Preconditioning{}, adjoint}
                            : damped(parts.fast, adjoint, damp);
  if (!both) return plain;
  const Vector between = parts.fast.new_operand();
  return {chained(both->first, plain.a, between), Preconditioning{.general = both->first},
          chained(plain.adjoint.value(), both->second, between)};
}

Problem square_problem_for(const Parts& parts, const SharedOperator& m) {
  Problem problem{.a = parts.fast};
  const auto* node = dynamic_cast<const PreconditionerNode*>(m.get());
  const Traits traits = traits_of_operator(m);
  const bool is_negative = traits.sign == Sign::negative;
  if (m) {
    problem.m = is_negative && parts.choice.method == linalg::Method::minres
                    ? negated(m)
                    : preconditioning_by(m);
  } else if (parts.penalties) {
    problem.m.diagonal = parts.penalties->weights();
  }
  // CG's fused step for a diagonal M knows no sign.
  problem.is_negative = is_negative && problem.m.general;
  // Such a preconditioner is done long before rounding could build the constant up.
  const bool projects_outside_only =
      parts.choice.has_constant_null_space && traits.leaves_constant_alone;
  if (parts.projection && !projects_outside_only) problem = projected(problem, *parts.projection);
  const auto weights = node != nullptr && !needs_hermitian(parts.choice.method)
                           ? node->impl().row_weights()
                           : std::nullopt;
  return weights ? weighted(problem, *weights) : problem;
}

}  // namespace

int64_t generation_of(const Parts& parts, const Operator& a, const linalg::SolverOptions& options) {
  const SharedOperator m = preconditioner_of(parts, options);
  return (a.is_function() ? a.generation() : 0) + (m ? m->generation() : 0);
}

void make_method(Parts& parts, const Operator& a, const linalg::SolverOptions& options) {
  parts.method.reset();
  const SharedOperator m = preconditioner_of(parts, options);
  Problem problem = parts.adjoint ? least_squares_problem_for(parts, m, options.damp)
                                  : square_problem_for(parts, m);
  problem.space = a.space();
  KrylovPointer method = new_method(parts, problem, options);
  method->record();
  parts.method = std::move(method);
  parts.recorded_generation = generation_of(parts, a, options);
}

}  // namespace cusk::detail
