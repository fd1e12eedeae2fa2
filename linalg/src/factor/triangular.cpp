// The factorizations that end in a triangle, and solves with one.

#include <fmt/core.h>

#include <cusk/dense/products.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/linear_operator.hpp>

#include "factor/conditioning.hpp"
#include "factor/factors.hpp"

namespace cusk {
namespace detail::factor {
namespace {

// The triangle that is read, with zeros beside it.
template <class T>
Stack<T> regular_triangle(const Array<const T>& a, bool lower, bool unit_diagonal) {
  auto triangle = Stack<T>::of(a);
  reduce_to(unit_diagonal ? (lower ? Part::unit_lower : Part::unit_upper)
                          : (lower ? Part::lower : Part::upper),
            triangle);
  triangle.require_finite("a");
  if (const auto zero = first_zero_on_diagonal(triangle)) {
    throw_singular("a", triangle.batch, *zero);
  }
  return triangle;
}

template <class T>
SolveWith<T> substitution_with(const Stack<T>& a, bool lower) {
  return [=](const Stack<T>& x, linalg::Trans trans) {
    substitute(a, {.lower = lower, .trans = trans}, x);
  };
}

// Takes the place of whole Hermitian matrices.
template <class T>
void factor_in_place(const Stack<T>& l, std::string_view name) {
  if (l.elements.size() == 0) return;
  const auto info = zeros<int>(l.count(), l.device());
  routines_for(l)->cholesky(l, info);
  if (const auto failure = first_failure(info)) {
    throw linalg::LinAlgError(
        fmt::format("{} is not positive definite: its leading minor of order {} is not positive",
                    name_item(name, l.batch, failure->item), failure->position + 1));
  }
  reduce_to(Part::lower, l);
  // A pivot near zero can overflow its column, and not every library fails on the NaN that follows.
  if (const auto item = l.find_non_finite_item()) {
    throw linalg::LinAlgError(name_item(name, l.batch, *item) + " is not positive definite");
  }
}

template <class T>
void solve_with_cholesky(const Stack<T>& l, const Stack<T>& x) {
  substitute(l, {.lower = true}, x);
  substitute(l, {.lower = true, .trans = linalg::Trans::adjoint}, x);
}

}  // namespace

template <class T>
void substitute(const Stack<T>& a, Triangle triangle, const Stack<T>& b) {
  if (b.elements.size() == 0) return;
  const Stack<T> sides = side_by_side(b, a.count());
  const Stack<T> matrices = a.broadcast_to(sides.batch);
  routines_for(matrices)->solve_triangular(matrices, triangle, sides);
}

template <class T>
Array<T> solve_triangular(const Array<const T>& a, const Array<const T>& b,
                          const linalg::SolveTriangularOptions& options) {
  require_square("a", a.shape());
  const RightSides<T> sides(a.shape(), a.device(), b);
  const Stack<T> triangle = regular_triangle(a, options.lower, options.unit_diagonal);
  const Stack<T> x = sides.stacked();
  if (!options.allow_ill_conditioned) {
    require_well_conditioned("a", dense_magnitudes<T>(triangle.matrices(), false),
                             substitution_with(triangle, options.lower));
  }
  substitute(triangle, {options.lower, options.unit_diagonal, options.trans}, x);
  return sides.checked(x);
}

template <class T>
Stack<T> hermitian_stack(const Input<T>& a, bool lower, bool may_overwrite, std::string_view name) {
  require_square(name, a.shape());
  Stack<T> stack = Stack<T>::of(a, may_overwrite);
  reduce_to(lower ? Part::lower : Part::upper, stack);
  stack.require_finite(name);
  reduce_to(lower ? Part::hermitian_from_lower : Part::hermitian_from_upper, stack);
  return stack;
}

template <class T>
Stack<T> cholesky_factor(const Input<T>& a, const linalg::CholeskyOptions& options,
                         std::string_view name) {
  Stack<T> l = hermitian_stack(a, !options.upper, options.overwrite_a, name);
  factor_in_place(l, name);
  return l;
}

template <class T>
Array<T> cholesky(const Input<T>& a, const linalg::CholeskyOptions& options) {
  const Stack<T> l = cholesky_factor(a, options, "a");
  if (options.upper) {
    conjugate_in_place(l);
  } else {
    transpose_in_place(l);
  }
  return l.elements.reshape(a.shape());
}

template <class T>
linalg::Qr<T> qr(const Array<const T>& a, const linalg::QrOptions& options) {
  require_matrices("a", a.shape());
  const auto work = Stack<T>::of(a);
  work.require_finite("a");
  const bool has_q = options.mode != linalg::QrMode::r;
  const int inner =
      options.mode == linalg::QrMode::complete ? work.rows() : lesser(work.rows(), work.columns());
  const auto q = Stack<T>::empty(work.batch, work.rows(), has_q ? inner : 0, a.device());
  if (work.elements.size() > 0) {
    const auto info = zeros<int>(work.count(), a.device());
    routines_for(work)->qr(work, q, info);
    work.require_in_range("the QR factors of");
    require_accepted(info);
  } else {
    reduce_to(Part::identity, q);
  }
  const Stack<T> r = work.corner(inner, work.columns());
  reduce_to(Part::upper, r);
  return {q.result(), r.result()};
}

}  // namespace detail::factor

template <detail::Scalar T>
linalg::CholeskyFactorization<T>::CholeskyFactorization(const detail::factor::Input<T>& a,
                                                        const CholeskyOptions& options) {
  using namespace detail::factor;
  const Stack<T> l = hermitian_stack(a, !options.upper, options.overwrite_a, "a");
  const bool checks = !options.allow_ill_conditioned;
  const Magnitudes magnitudes = checks ? dense_magnitudes<T>(l.matrices(), true) : Magnitudes{};
  factor_in_place(l, "a");
  if (checks) {
    require_well_conditioned<T>(
        "a", magnitudes, [&](const Stack<T>& x, Trans /*either*/) { solve_with_cholesky(l, x); });
  }
  lower_ = std::make_shared<Stack<T>>(l);
}

template <detail::Scalar T>
Array<T> linalg::CholeskyFactorization<T>::solve(const Array<const T>& b) const {
  const detail::factor::RightSides<T> sides(lower_->matrices().shape(), lower_->device(), b);
  const auto x = sides.stacked();
  detail::factor::solve_with_cholesky(*lower_, x);
  return sides.checked(x);
}

template <detail::Scalar T>
linalg::CholeskyFactorization<T>::operator LinearOperator<T>() const {
  const auto solver = [*this](const Array<const T>& b) { return solve(b); };
  return {lower_->matrices().shape(), solver, solver, {.device = lower_->device()}};
}

template <class T>
Array<T> linalg::Qr<T>::solve(const Array<const T>& b) const {
  using namespace detail::factor;
  require_matrices("r", r.shape());
  const std::int64_t n = r.shape(-1);
  if (q.shape(-1) < n) {
    throw ShapeError("solving needs q, and a matrix with no more columns than rows; try lstsq");
  }
  const RightSides<T> sides(joined(batch_of(q.shape(), 1), {n}), q.device(), b);
  const Array<T> projected =
      matmul(conj(swapaxes(q(ellipsis, slice(n)), -1, -2)), sides.stacked().matrices());
  const Array<const T> square = r(ellipsis, slice(n), slice());
  require_square("r", square.shape());
  const Stack<T> triangle = regular_triangle(square, false, false);
  require_independent_columns(triangle, substitution_with(triangle, false));
  const Stack<T> x = RightSides<T>(square.shape(), square.device(), projected).stacked();
  substitute(triangle, {.lower = false}, x);
  return sides.checked(x);
}

#define CUSK_INSTANTIATE(T)                                                          \
  template class linalg::CholeskyFactorization<T>;                                   \
  template struct linalg::Qr<T>;                                                     \
  namespace detail::factor {                                                         \
  template void substitute(const Stack<T>&, Triangle, const Stack<T>&);              \
  template Array<T> solve_triangular(const Array<const T>&, const Array<const T>&,   \
                                     const linalg::SolveTriangularOptions&);         \
  template Stack<T> hermitian_stack(const Input<T>&, bool, bool, std::string_view);  \
  template Stack<T> cholesky_factor(const Input<T>&, const linalg::CholeskyOptions&, \
                                    std::string_view);                               \
  template Array<T> cholesky(const Input<T>&, const linalg::CholeskyOptions&);       \
  template linalg::Qr<T> qr(const Array<const T>&, const linalg::QrOptions&);        \
  }
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
