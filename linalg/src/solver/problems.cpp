#include "solver/problems.hpp"

#include "operator/vector_kernels.hpp"

namespace cusk::detail {
namespace {

// second(first(x)).
template <class T>
FastOperator<T> chained(const FastOperator<T>& first, const FastOperator<T>& second,
                        const Array<T>& between) {
  const auto apply = [=](const Array<const T>& x, const Array<T>& y) {
    first.apply(x, between);
    second.apply(between, y);
  };
  return {{second.shape()[0], first.shape()[1]},
          first.device(),
          apply,
          first.recordable() && second.recordable()};
}

template <class T>
Problem<T> damped(const FastOperator<T>& a, const FastOperator<T>& adjoint, double damp) {
  const int64_t rows = a.shape()[0];
  const int64_t columns = a.shape()[1];
  const auto forwards = [=](const Array<const T>& x, const Array<T>& y) {
    a.apply(x, y(slice(rows)));
    scale<T>(damp, x, y(slice(rows, none)));
  };
  const auto backwards = [=](const Array<const T>& y, const Array<T>& x) {
    adjoint.apply(y(slice(rows)), x);
    add_scaled<T>(x, damp, y(slice(rows, none)), x);
  };
  return {{{rows + columns, columns}, a.device(), forwards, a.recordable()},
          Preconditioning<T>{},
          FastOperator<T>({columns, rows + columns}, a.device(), backwards, adjoint.recordable())};
}

}  // namespace

template <class T>
Preconditioning<T> preconditioning_by(const linalg::LinearOperator<T>& m) {
  if (auto factors = m.implementation().as_diagonal()) return {.diagonal = std::move(factors)};
  return {.general = FastOperator<T>(m, false)};
}

template <class T>
Problem<T> projected(const Problem<T>& problem, const Projection<T>& projection) {
  const auto then_project = [&projection](const FastOperator<T>& first) {
    const auto apply = [first, projection](const Array<const T>& x, const Array<T>& y) {
      first.apply(x, y);
      projection.remove_from(y);
    };
    return FastOperator<T>(first.shape(), first.device(), apply, first.recordable());
  };
  Problem<T> result{then_project(problem.a), problem.m, {}, problem.is_negative};
  if (problem.m.general) result.m.general = then_project(*problem.m.general);
  return result;
}

template <class T>
Problem<T> least_squares_problem(
    const FastOperator<T>& a, const FastOperator<T>& adjoint, double damp,
    const std::optional<std::pair<FastOperator<T>, FastOperator<T>>>& m) {
  Problem<T> plain =
      damp == 0 ? Problem<T>{a, Preconditioning<T>{}, adjoint} : damped(a, adjoint, damp);
  if (!m) return plain;
  const Array<T> between = empty<T>(a.shape()[1], a.device());
  return {chained(m->first, plain.a, between), Preconditioning<T>{.general = m->first},
          chained(plain.adjoint.value(), m->second, between)};
}

#define CUSK_INSTANTIATE(T)                                                         \
  template Preconditioning<T> preconditioning_by(const linalg::LinearOperator<T>&); \
  template Problem<T> projected(const Problem<T>&, const Projection<T>&);           \
  template Problem<T> least_squares_problem(                                        \
      const FastOperator<T>&, const FastOperator<T>&, double,                       \
      const std::optional<std::pair<FastOperator<T>, FastOperator<T>>>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
