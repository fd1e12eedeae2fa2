#pragma once

// Reductions take `f(x)`, `f(x, 1)`, `f(x, {0, 2})` or `f(x, {.axis = 1, .keepdims = true})`, and
// return an Array without waiting. An expression is computed in the same pass. Floats accumulate
// in double precision, in an order that repeats bit for bit.

#include <cstdint>
#include <utility>

#include <cusk/dense/axis_options.hpp>
#include <cusk/dense/elementwise.hpp>

namespace cusk {

// Declares the untyped function, and defines both public forms. `result` is the result's DType.
#define CUSK_REDUCTION(name, Options, result)                                                 \
  namespace detail::dense {                                                                   \
  UntypedArray name(const Term& x, const Options& options = {});                              \
  }                                                                                           \
  template <ArrayLike X>                                                                      \
  auto name(X&& x, const Options& options = {}) {                                             \
    using namespace detail::dense;                                                            \
    return ArrayOf<id_of(result)>(detail::dense::name(term_of(std::forward<X>(x)), options)); \
  }
#define CUSK_REDUCTION_WITH_AXIS(name, Options, result) \
  CUSK_REDUCTION(name, Options, result) CUSK_POSITIONAL_AXIS(name, Options)

/// Integers and bool give 64-bit integers.
CUSK_REDUCTION_WITH_AXIS(sum, ReduceOptions, total_type(dtype<X>))
CUSK_REDUCTION_WITH_AXIS(prod, ReduceOptions, total_type(dtype<X>))

/// Integers give float64, and no elements NaN. `var` and `stddev` make two passes.
CUSK_REDUCTION_WITH_AXIS(mean, ReduceOptions, inexact_or_double(dtype<X>))
CUSK_REDUCTION_WITH_AXIS(var, VarOptions, magnitude_type(dtype<X>))
CUSK_REDUCTION_WITH_AXIS(stddev, VarOptions, magnitude_type(dtype<X>))

/// The first NaN wins, and then the first of equals. No elements is a ValueError. Over several
/// axes, a position counts through them in row-major order.
CUSK_REDUCTION_WITH_AXIS(min, ReduceOptions, dtype<X>)
CUSK_REDUCTION_WITH_AXIS(max, ReduceOptions, dtype<X>)
CUSK_REDUCTION_WITH_AXIS(argmin, ReduceOptions, int64)
CUSK_REDUCTION_WITH_AXIS(argmax, ReduceOptions, int64)

// Without these, std::min and std::max would take two arrays.
template <class T>
void min(const Array<T>& /*a*/, const Array<T>& /*b*/) {
  static_assert(sizeof(T) == 0, "min reduces one array; minimum(a, b) compares two");
}
template <class T>
void max(const Array<T>& /*a*/, const Array<T>& /*b*/) {
  static_assert(sizeof(T) == 0, "max reduces one array; maximum(a, b) compares two");
}

CUSK_REDUCTION_WITH_AXIS(any, ReduceOptions, boolean)
CUSK_REDUCTION_WITH_AXIS(all, ReduceOptions, boolean)
CUSK_REDUCTION_WITH_AXIS(count_nonzero, ReduceOptions, int64)

/// log(sum(exp(x))) without overflow, in two passes.
CUSK_REDUCTION_WITH_AXIS(logsumexp, ReduceOptions, inexact_or_double(dtype<X>))

/// numpy.linalg.norm. The default neither overflows nor underflows on the way. With an `ord`, one
/// axis gives a vector norm, and two a matrix norm of order 1, -1 or ±infinity. With
/// <cusk/linalg.hpp> there are also 2 and -2, which wait.
CUSK_REDUCTION(norm, NormOptions, magnitude_type(dtype<X>))

template <ArrayLike X>
auto norm(X&& x, double ord, const AxisSelection& axis = {}) {
  return cusk::norm(std::forward<X>(x), NormOptions{.ord = ord, .axis = axis});
}

#undef CUSK_REDUCTION_WITH_AXIS
#undef CUSK_REDUCTION

/// Waits.
template <class A, class B>
requires detail::dense::Operands<A, B>
bool allclose(A&& a, B&& b, const CloseOptions& options = {}) {
  return cusk::all(cusk::isclose(std::forward<A>(a), std::forward<B>(b), options)).item();
}

/// Whether shapes and elements are equal. Waits.
template <ArrayLike A, ArrayLike B>
bool array_equal(A&& a, B&& b) {
  using namespace detail::dense;
  const Term first = term_of(std::forward<A>(a));
  const Term second = term_of(std::forward<B>(b));
  return first.shape() == second.shape() &&
         Array<bool>(detail::dense::all(apply(Op::equal, first, second))).item();
}

}  // namespace cusk
