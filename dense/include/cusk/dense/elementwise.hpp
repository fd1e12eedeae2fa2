#pragma once

// NumPy's element-wise functions. Each broadcasts its operands, and returns an Expression.

#include <type_traits>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/expression.hpp>

namespace cusk {

struct CloseOptions {
  detail::ByName by_name{};
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

namespace detail::dense {

/// Two scalars are left to the standard library's functions of the same names.
template <class A, class B>
concept Operands = Operand<A> && Operand<B> &&(ArrayLike<A> || ArrayLike<B>);

template <bool Accepted>
constexpr void require_accepted() {
  static_assert(Accepted, "as in NumPy, this operation is not defined for this element type");
}

template <Op Which, class X>
auto unary(X&& x) {
  require_accepted<accepts(Which, dtype<X>)>();
  return ExpressionOf<id_of(result_type(Which, dtype<X>))>(
      apply(Which, term_of(std::forward<X>(x))));
}

template <Op Which, class A, class B>
auto binary(A&& a, B&& b) {
  require_accepted<accepts(Which, promoted<A, B>)>();
  return ExpressionOf<id_of(result_type(Which, promoted<A, B>))>(
      apply(Which, term_of(std::forward<A>(a)), term_of(std::forward<B>(b))));
}

Term round(const Term& x, int decimals);
Term isclose(const Term& a, const Term& b, const CloseOptions& options);

/// A view of the real (0) or imaginary (1) parts of a complex array.
UntypedArray complex_part(const UntypedArray& array, int part);

template <Op Which, class X>
auto part_of(X&& x) {
  if constexpr (Lazy<X>) {
    return unary<Which>(std::forward<X>(x));
  } else if constexpr (dtype<X>.kind == Kind::complex) {
    using Part = TypeOf<id_of(real_of(dtype<X>))>;
    using View = Array<std::conditional_t<std::is_same_v<ViewOf<X>, CopyOf<X>>, Part, const Part>>;
    return View(complex_part(array_of(std::forward<X>(x)), Which == Op::imag ? 1 : 0));
  } else if constexpr (Which == Op::real) {
    return std::forward<X>(x).eval();
  } else {
    return Array<const typename CopyOf<X>::value_type>(unary<Which>(std::forward<X>(x)));
  }
}

}  // namespace detail::dense

#define CUSK_UNARY_AS(name, op)                                             \
  template <ArrayLike X>                                                    \
  auto name(X&& x) {                                                        \
    return detail::dense::unary<detail::dense::Op::op>(std::forward<X>(x)); \
  }
#define CUSK_BINARY_AS(name, op)                                                                 \
  template <class A, class B>                                                                    \
  requires detail::dense::Operands<A, B>                                                         \
  auto name(A&& a, B&& b) {                                                                      \
    return detail::dense::binary<detail::dense::Op::op>(std::forward<A>(a), std::forward<B>(b)); \
  }
#define CUSK_UNARY(name, rule, domain) CUSK_UNARY_AS(name, name)
#define CUSK_BINARY(name, rule, domain) CUSK_BINARY_AS(name, name)

// detail/operations.hpp lists them: sqrt, exp, floor_divide, logical_and and so on.
CUSK_UNARY_FUNCTIONS(CUSK_UNARY)
CUSK_BINARY_FUNCTIONS(CUSK_BINARY)

// NumPy's second names.
CUSK_UNARY_AS(absolute, abs)
CUSK_UNARY_AS(conjugate, conj)
CUSK_UNARY_AS(bitwise_not, invert)
CUSK_UNARY_AS(asin, arcsin)
CUSK_UNARY_AS(acos, arccos)
CUSK_UNARY_AS(atan, arctan)
CUSK_UNARY_AS(asinh, arcsinh)
CUSK_UNARY_AS(acosh, arccosh)
CUSK_UNARY_AS(atanh, arctanh)
CUSK_BINARY_AS(atan2, arctan2)
CUSK_BINARY_AS(power, pow)
CUSK_BINARY_AS(mod, remainder)

#undef CUSK_UNARY
#undef CUSK_BINARY

/// Of an array, a view that can be written; of an expression, an expression.
template <ArrayLike X>
auto real(X&& x) {
  return detail::dense::part_of<detail::dense::Op::real>(std::forward<X>(x));
}
template <ArrayLike X>
auto imag(X&& x) {
  return detail::dense::part_of<detail::dense::Op::imag>(std::forward<X>(x));
}

/// Converts as NumPy does: floats are cut towards zero, and integers wrap around.
template <detail::Element T, ArrayLike X>
Expression<T> astype(X&& x) {
  using namespace detail::dense;
  if constexpr (!std::is_same_v<T, bool>) require_assignable<T, X>();
  return Expression<T>(cast(term_of(std::forward<X>(x)), detail::dtype_of<T>()));
}

/// Halves go to the even neighbour, unlike those of std::round.
template <ArrayLike X>
auto round(X&& x, int decimals = 0) {
  using namespace detail::dense;
  return ExpressionOf<id_of(dtype<X>)>(detail::dense::round(term_of(std::forward<X>(x)), decimals));
}

/// `a` where the condition holds, and `b` elsewhere. Both are computed.
template <ArrayLike Condition, Operand A, Operand B>
auto where(Condition&& condition, A&& a, B&& b) {
  using namespace detail::dense;
  return ExpressionOf<id_of(promoted<A, B>)>(
      detail::dense::where(term_of(std::forward<Condition>(condition)), term_of(std::forward<A>(a)),
                           term_of(std::forward<B>(b))));
}

/// One of the bounds may be `none`.
template <ArrayLike X, Operand Low, Operand High>
auto clip(X&& x, Low&& low, High&& high) {
  return cusk::minimum(cusk::maximum(std::forward<X>(x), std::forward<Low>(low)),
                       std::forward<High>(high));
}
template <ArrayLike X, Operand Low>
auto clip(X&& x, Low&& low, detail::None /*high*/) {
  return cusk::maximum(std::forward<X>(x), std::forward<Low>(low));
}
template <ArrayLike X, Operand High>
auto clip(X&& x, detail::None /*low*/, High&& high) {
  return cusk::minimum(std::forward<X>(x), std::forward<High>(high));
}

/// |a - b| <= atol + rtol |b|, where an infinity is close only to itself.
template <class A, class B>
requires detail::dense::Operands<A, B> Expression<bool> isclose(A&& a, B&& b,
                                                                const CloseOptions& options = {}) {
  using namespace detail::dense;
  return Expression<bool>(
      detail::dense::isclose(term_of(std::forward<A>(a)), term_of(std::forward<B>(b)), options));
}

}  // namespace cusk
