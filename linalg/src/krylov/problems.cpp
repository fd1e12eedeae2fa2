#include "krylov/problems.hpp"

#include "base/vector_kernels.hpp"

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

}  // namespace

Preconditioning preconditioning_by(const SharedOperator& m) {
  if (auto diagonal = m->as_diagonal()) return {.diagonal = std::move(diagonal)};
  return {.general = FastOperator(m, false)};
}

Preconditioning negated(const SharedOperator& m) {
  const auto apply = [m](const Vector& x, const Vector& y) {
    m->apply(x, y);
    scale(-1, y, y);
  };
  return {.general = FastOperator(m->shape(), m->dtype(), m->device(), apply, m->recordable())};
}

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

Problem least_squares_problem(const FastOperator& a, const FastOperator& adjoint, double damp,
                              const std::optional<std::pair<FastOperator, FastOperator>>& m) {
  Problem plain = damp == 0 ? Problem{a, Preconditioning{}, adjoint} : damped(a, adjoint, damp);
  if (!m) return plain;
  const Vector between = a.new_operand();
  return {chained(m->first, plain.a, between), Preconditioning{.general = m->first},
          chained(plain.adjoint.value(), m->second, between)};
}

}  // namespace cusk::detail
