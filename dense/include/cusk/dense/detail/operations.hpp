#pragma once

// The element-wise operations: each one's name, its Rule for types, and the Domain it accepts.

#include <cstdint>

#include <cusk/dense/detail/promotion.hpp>

// clang-format off
#define CUSK_UNARY_FUNCTIONS(X)                                                                   \
  X(negative, same, numbers)       X(abs, magnitude, every)         X(sign, same, numbers)        \
  X(square, numeric, every)        X(reciprocal, numeric, every)    X(conj, numeric, every)       \
  X(sqrt, inexact, every)          X(cbrt, inexact, reals)          X(angle, phase, every)        \
  X(exp, inexact, every)           X(exp2, inexact, every)          X(expm1, inexact, every)      \
  X(log, inexact, every)           X(log2, inexact, every)          X(log10, inexact, every)      \
  X(log1p, inexact, every)                                                                        \
  X(sin, inexact, every)           X(cos, inexact, every)           X(tan, inexact, every)        \
  X(arcsin, inexact, every)        X(arccos, inexact, every)        X(arctan, inexact, every)     \
  X(sinh, inexact, every)          X(cosh, inexact, every)          X(tanh, inexact, every)       \
  X(arcsinh, inexact, every)       X(arccosh, inexact, every)       X(arctanh, inexact, every)    \
  X(floor, same, reals)            X(ceil, same, reals)             X(trunc, same, reals)         \
  X(rint, inexact, every)                                                                         \
  X(erf, fractional, reals)        X(erfc, fractional, reals)       X(gamma, fractional, reals)   \
  X(gammaln, fractional, reals)                                                                   \
  X(isnan, test, every)            X(isinf, test, every)            X(isfinite, test, every)      \
  X(signbit, test, reals)          X(logical_not, logical, every)   X(invert, same, bits)

#define CUSK_BINARY_FUNCTIONS(X)                                                                  \
  X(add, same, every)              X(subtract, same, numbers)       X(multiply, same, every)      \
  X(divide, fractional, every)     X(floor_divide, numeric, reals)  X(remainder, numeric, reals)  \
  X(fmod, numeric, reals)          X(pow, numeric, every)                                         \
  X(minimum, same, every)          X(maximum, same, every)                                        \
  X(arctan2, inexact, reals)       X(hypot, inexact, reals)         X(copysign, inexact, reals)   \
  X(logaddexp, inexact, reals)                                                                    \
  X(equal, test, every)            X(not_equal, test, every)        X(less, test, every)          \
  X(less_equal, test, every)       X(greater, test, every)          X(greater_equal, test, every) \
  X(logical_and, logical, every)   X(logical_or, logical, every)    X(logical_xor, logical, every)\
  X(bitwise_and, same, bits)       X(bitwise_or, same, bits)        X(bitwise_xor, same, bits)    \
  X(left_shift, numeric, bits)     X(right_shift, numeric, bits)

// Those with no public function, or with one that is written out.
#define CUSK_UNARY_OPERATIONS(X)                                                                  \
  CUSK_UNARY_FUNCTIONS(X)                                                                         \
  X(real, magnitude, every)        X(imag, magnitude, every)        X(sort_key, key, reals)
// clang-format on

namespace cusk::detail::dense {

enum class Op : std::uint8_t {
#define CUSK_ENUMERATOR(name, rule, domain) name,
  CUSK_UNARY_OPERATIONS(CUSK_ENUMERATOR) CUSK_BINARY_FUNCTIONS(CUSK_ENUMERATOR)
#undef CUSK_ENUMERATOR
  // The other nodes of an expression.
  where,
  cast,
  array,
  constant,
  position,
  gather,
  search_left,
  search_right,
  call,
};

/// From the operands' promoted type to the type that an operation works in, and the one it gives.
enum class Rule : std::uint8_t {
  same,
  numeric,     ///< bool becomes int8.
  inexact,     ///< Integers become the smallest float that holds them.
  fractional,  ///< Integers become float64.
  magnitude,   ///< Gives the type of a complex number's parts.
  phase,       ///< Both inexact and magnitude.
  test,        ///< Gives bool.
  logical,     ///< Works in bool.
  key,         ///< Gives uint64.
};

enum class Domain : std::uint8_t {
  every,
  numbers,  ///< Not bool.
  reals,    ///< Not complex.
  bits,     ///< bool and integers.
};

struct Operation {
  const char* name;
  Rule rule;
  Domain domain;
};

inline constexpr Operation operations[] = {
#define CUSK_ROW(name, rule, domain) {#name, Rule::rule, Domain::domain},
    CUSK_UNARY_OPERATIONS(CUSK_ROW) CUSK_BINARY_FUNCTIONS(CUSK_ROW)
#undef CUSK_ROW
};

constexpr const Operation& operation(Op op) { return operations[static_cast<int>(op)]; }

constexpr bool accepts(Op op, DType type) {
  switch (operation(op).domain) {
    case Domain::numbers: return type != boolean;
    case Domain::reals: return type.kind != Kind::complex;
    case Domain::bits: return !is_inexact(type);
    default: return true;
  }
}

constexpr DType working_type(Op op, DType promoted) {
  switch (operation(op).rule) {
    case Rule::numeric: return promoted == boolean ? int8 : promoted;
    case Rule::inexact: return smallest_inexact(promoted);
    case Rule::phase: return promoted == boolean ? float64 : smallest_inexact(promoted);
    case Rule::fractional: return inexact_or_double(promoted);
    case Rule::logical: return boolean;
    default: return promoted;
  }
}

constexpr DType result_type(Op op, DType promoted) {
  const DType working = working_type(op, promoted);
  switch (operation(op).rule) {
    case Rule::magnitude:
    case Rule::phase: return real_of(working);
    case Rule::test: return boolean;
    case Rule::key: return uint64;
    default: return working;
  }
}

}  // namespace cusk::detail::dense
