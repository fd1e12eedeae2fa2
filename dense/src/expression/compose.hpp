#pragma once

// The vocabulary in which the module's functions are written.

#include <cstring>
#include <limits>

#include "expression/node.hpp"

namespace cusk::detail::dense {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Throws ShapeError, with both shapes.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// As cast, but throws OverflowError for a C++ integer that an integer type cannot hold.
Term fitted(const Term& x, DType dtype);

/// An int64 term without memory: the sum of each index times its stride.
Term position(const Shape& shape, const Strides& strides);

/// Counts from zero along one of `ndim` axes.
Term index_along(int axis, int ndim, int64_t extent);

/// The elements that lie `offsets` from the first of `table`. No offset is checked.
Term gather(const UntypedArray& table, const Term& offsets);

/// `op` is search_left or search_right, and `sorted` has one axis.
Term search(Op op, const Term& sorted, const Term& values);

/// The term's own array if it is one, and otherwise its evaluation.
UntypedArray materialize(const Term& x);

/// A new array of a term that may have no device, or a smaller shape.
UntypedArray evaluate(const Term& x, DType dtype, const Shape& shape, Device device);

/// The elements in one contiguous axis, copied only if they must be.
UntypedArray flat(const Term& x);

inline bool is_constant(const Term& x) { return x.node().op == Op::constant; }

/// The value of a constant, or of a term with one element, which waits.
template <class T>
T value_of(const Term& x) {
  const Term converted = cast(x, dtype_of<T>());
  T value{};
  if (is_constant(converted)) {
    std::memcpy(&value, converted.node().value.data(), sizeof value);
  } else {
    to_host(materialize(converted), &value);
  }
  return value;
}

#define CUSK_TERM_FUNCTION(name, op) \
  inline Term name(const Term& a, const Term& b) { return apply(Op::op, a, b); }
// clang-format off
CUSK_TERM_FUNCTION(operator+, add)           CUSK_TERM_FUNCTION(operator-, subtract)
CUSK_TERM_FUNCTION(operator*, multiply)      CUSK_TERM_FUNCTION(operator/, divide)
CUSK_TERM_FUNCTION(operator%, remainder)     CUSK_TERM_FUNCTION(quotient, floor_divide)
CUSK_TERM_FUNCTION(operator==, equal)        CUSK_TERM_FUNCTION(operator!=, not_equal)
CUSK_TERM_FUNCTION(operator<, less)          CUSK_TERM_FUNCTION(operator<=, less_equal)
CUSK_TERM_FUNCTION(operator>, greater)       CUSK_TERM_FUNCTION(operator>=, greater_equal)
CUSK_TERM_FUNCTION(operator&&, logical_and)  CUSK_TERM_FUNCTION(operator||, logical_or)
// clang-format on
#undef CUSK_TERM_FUNCTION

                                inline Term
    clamp(const Term& x, const Term& low, const Term& high) {
  return apply(Op::minimum, apply(Op::maximum, x, low), high);
}

}  // namespace cusk::detail::dense
