#pragma once

// Python's operators on arrays. `/` always gives floats, `%` takes the divisor's sign, and `&&` and
// `||` compute both sides.

#include <utility>

#include <cusk/dense/elementwise.hpp>

namespace cusk {

CUSK_UNARY_AS(operator-, negative)
CUSK_UNARY_AS(operator~, invert)
CUSK_UNARY_AS(operator!, logical_not)

template <ArrayLike X>
auto operator+(X&& x) {
  return cusk::astype<typename std::remove_cvref_t<X>::value_type>(std::forward<X>(x));
}

CUSK_BINARY_AS(operator==, equal)
CUSK_BINARY_AS(operator!=, not_equal)
CUSK_BINARY_AS(operator<, less)
CUSK_BINARY_AS(operator<=, less_equal)
CUSK_BINARY_AS(operator>, greater)
CUSK_BINARY_AS(operator>=, greater_equal)
CUSK_BINARY_AS(operator&&, logical_and)
CUSK_BINARY_AS(operator||, logical_or)

namespace detail::dense {

/// NumPy's "same_kind" rule.
template <Op Which, class T, class X>
constexpr void require_updatable() {
  constexpr DType common = promoted<Array<T>, X>;
  require_assignable<T, Array<T>>();
  require_accepted<accepts(Which, common)>();
  constexpr DType result = result_type(Which, common);
  constexpr DType target = dtype<Array<T>>;
  static_assert(category(result) <= category(target) &&
                    (result.kind != Kind::signed_integer || target.kind != Kind::unsigned_integer),
                "as in NumPy, the result does not fit the target's kind of element: for "
                "integers, write a.assign(floor_divide(a, b)) or convert with astype");
}

}  // namespace detail::dense

// An operator and its in-place form, which writes to an array or a view.
#define CUSK_ARITHMETIC(symbol, op)                                   \
  CUSK_BINARY_AS(operator symbol, op)                                 \
  template <class T, Operand X>                                       \
  const Array<T>& operator symbol##=(const Array<T>& target, X&& x) { \
    using namespace detail::dense;                                    \
    require_updatable<Op::op, T, X>();                                \
    update(Op::op, target.untyped(), term_of(std::forward<X>(x)));    \
    return target;                                                    \
  }

// clang-format off
#define CUSK_ARITHMETIC_OPERATORS(X)                                                     \
  X(+, add) X(-, subtract) X(*, multiply) X(/, divide) X(%, remainder)                   \
  X(&, bitwise_and) X(|, bitwise_or) X(^, bitwise_xor) X(<<, left_shift) X(>>, right_shift)
// clang-format on

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): as the built-in operators do
CUSK_ARITHMETIC_OPERATORS(CUSK_ARITHMETIC)

#undef CUSK_ARITHMETIC

}  // namespace cusk
