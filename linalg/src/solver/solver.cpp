#include <cusk/core/stream.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/linalg/solver.hpp>

#include "solver/refinement.hpp"
#include "solver/stopwatch.hpp"

namespace cusk::linalg {

template <detail::Scalar T>
Solver<T>::Solver(const LinearOperator<T>& a, SolverOptions options)
    : setup_(std::make_unique<detail::Setup<T>>(a, std::move(options))) {}

template <detail::Scalar T>
Solver<T>::~Solver() = default;

template <detail::Scalar T>
Solver<T>::Solver(Solver&& other) noexcept = default;

template <detail::Scalar T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;

template <detail::Scalar T>
detail::Setup<T>& Solver<T>::setup() const {
  if (!setup_) throw ValueError("this solver has been moved from");
  return *setup_;
}

template <detail::Scalar T>
void Solver<T>::update(const LinearOperator<T>& a) {
  setup().update(a);
}

template <detail::Scalar T>
Report Solver<T>::solve_evaluated(const Array<const T>& b, const Array<T>& x) {
  const detail::Stopwatch stopwatch;
  const LinearOperator<T>& a = setup().a();
  detail::require_vector_for(a.shape(), a.device(), "b", b.untyped(), a.shape(0));
  detail::require_vector_for(a.shape(), a.device(), "x", x.untyped(), a.shape(1));
  detail::prepare_to_write(x.untyped());

  // x is written only once b has been read for the last time.
  const bool in_place = x.is_contiguous() && !detail::may_overlap(b.untyped(), x.untyped());
  const Array<T> solution = in_place ? x : x.copy();
  Report report = detail::refine(setup(), ascontiguousarray(b), solution);
  if (!in_place) x.assign(solution);
  Stream::current(a.device()).synchronize();

  report.method = Method::cg;
  report.precond = setup().precond();
  report.setup_ms = setup().setup_ms();
  report.solve_ms = stopwatch.elapsed_ms();
  return report;
}

#define CUSK_INSTANTIATE(T) template class Solver<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::linalg
