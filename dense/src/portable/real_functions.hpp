#pragma once

// The operations on bool, integers and floats. Integer arithmetic wraps around, and never traps.

#include "portable/numbers.hpp"

namespace cusk::detail::scalar {

#define CUSK_FROM_LIBM(name, function) \
  template <Float T>                   \
  T name(T x) {                        \
    return ::function(x);              \
  }
#define CUSK_BINARY(name, Concept, Result, value) \
  template <Concept T>                            \
  Result name(T a, T b) {                         \
    return static_cast<Result>(value);            \
  }
#define CUSK_UNARY(name, Concept, Result, value) \
  template <Concept T>                           \
  Result name([[maybe_unused]] T x) {            \
    return static_cast<Result>(value);           \
  }

// Unsigned, because signed overflow is undefined.
template <Integer T>
auto wrapping(T x) {
  if constexpr (sizeof(T) <= 4) {
    return static_cast<unsigned>(x);
  } else {
    return static_cast<Uint64>(x);
  }
}

template <Integer T>
bool is_negative([[maybe_unused]] T x) {
  if constexpr (is_signed<T>) {
    return x < 0;
  } else {
    return false;
  }
}

// clang-format off
CUSK_FROM_LIBM(abs, fabs)       CUSK_FROM_LIBM(sqrt, sqrt)      CUSK_FROM_LIBM(cbrt, cbrt)
CUSK_FROM_LIBM(exp, exp)        CUSK_FROM_LIBM(exp2, exp2)      CUSK_FROM_LIBM(expm1, expm1)
CUSK_FROM_LIBM(log, log)        CUSK_FROM_LIBM(log2, log2)      CUSK_FROM_LIBM(log10, log10)
CUSK_FROM_LIBM(log1p, log1p)
CUSK_FROM_LIBM(sin, sin)        CUSK_FROM_LIBM(cos, cos)        CUSK_FROM_LIBM(tan, tan)
CUSK_FROM_LIBM(arcsin, asin)    CUSK_FROM_LIBM(arccos, acos)    CUSK_FROM_LIBM(arctan, atan)
CUSK_FROM_LIBM(sinh, sinh)      CUSK_FROM_LIBM(cosh, cosh)      CUSK_FROM_LIBM(tanh, tanh)
CUSK_FROM_LIBM(arcsinh, asinh)  CUSK_FROM_LIBM(arccosh, acosh)  CUSK_FROM_LIBM(arctanh, atanh)
CUSK_FROM_LIBM(floor, floor)    CUSK_FROM_LIBM(ceil, ceil)      CUSK_FROM_LIBM(trunc, trunc)
CUSK_FROM_LIBM(rint, rint)
CUSK_FROM_LIBM(erf, erf)        CUSK_FROM_LIBM(erfc, erfc)      CUSK_FROM_LIBM(gamma, tgamma)

CUSK_UNARY(negative, Float, T, -x)
CUSK_UNARY(sign, Float, T, x > 0 ? 1 : (x < 0 ? -1 : x + 0))
CUSK_UNARY(reciprocal, Float, T, 1 / x)
CUSK_UNARY(angle, Float, T, ::atan2(T(0), x))
CUSK_UNARY(isnan, Float, bool, ::isnan(x))
CUSK_UNARY(isinf, Float, bool, ::isinf(x))
CUSK_UNARY(isfinite, Float, bool, ::isfinite(x))
CUSK_UNARY(signbit, Float, bool, ::signbit(x))
CUSK_BINARY(add, Float, T, a + b)
CUSK_BINARY(subtract, Float, T, a - b)
CUSK_BINARY(multiply, Float, T, (a * b))
CUSK_BINARY(divide, Float, T, a / b)
CUSK_BINARY(fmod, Float, T, ::fmod(a, b))
CUSK_BINARY(pow, Float, T, ::pow(a, b))
CUSK_BINARY(arctan2, Float, T, ::atan2(a, b))
CUSK_BINARY(hypot, Float, T, ::hypot(a, b))
CUSK_BINARY(copysign, Float, T, ::copysign(a, b))

CUSK_UNARY(negative, Integer, T, 0 - wrapping(x))
CUSK_UNARY(abs, Integer, T, is_negative(x) ? negative(x) : x)
CUSK_UNARY(sign, Integer, T, is_negative(x) ? -1 : (x == 0 ? 0 : 1))
CUSK_UNARY(reciprocal, Integer, T, abs(x) == 1 ? x : 0)
CUSK_UNARY(floor, Integer, T, x)
CUSK_UNARY(ceil, Integer, T, x)
CUSK_UNARY(trunc, Integer, T, x)
CUSK_UNARY(isnan, Integer, bool, false)
CUSK_UNARY(isinf, Integer, bool, false)
CUSK_UNARY(isfinite, Integer, bool, true)
CUSK_UNARY(signbit, Integer, bool, is_negative(x))
CUSK_UNARY(invert, Integer, T, ~wrapping(x))
CUSK_BINARY(add, Integer, T, wrapping(a) + wrapping(b))
CUSK_BINARY(subtract, Integer, T, wrapping(a) - wrapping(b))
CUSK_BINARY(multiply, Integer, T, wrapping(a) * wrapping(b))
CUSK_BINARY(bitwise_and, Integer, T, wrapping(a) & wrapping(b))
CUSK_BINARY(bitwise_or, Integer, T, wrapping(a) | wrapping(b))
CUSK_BINARY(bitwise_xor, Integer, T, wrapping(a) ^ wrapping(b))
CUSK_BINARY(left_shift, Integer, T, wrapping(b) < 8 * sizeof(T) ? wrapping(a) << b : 0)
CUSK_BINARY(right_shift, Integer, T, wrapping(b) < 8 * sizeof(T) ? a >> b : (is_negative(a) ? -1 : 0))

CUSK_UNARY(square, Ordered, T, multiply(x, x))
CUSK_UNARY(real, Ordered, T, x)
CUSK_UNARY(imag, Ordered, T, 0)
CUSK_UNARY(conj, Ordered, T, x)
CUSK_BINARY(equal, Ordered, bool, a == b)
CUSK_BINARY(less, Ordered, bool, a < b)
CUSK_BINARY(less_equal, Ordered, bool, a <= b)
// clang-format on

#undef CUSK_FROM_LIBM
#undef CUSK_BINARY
#undef CUSK_UNARY

                                                                                                inline bool logical_not(
                                                                                                    bool
                                                                                                        x) {
  return !x;
}
inline bool logical_and(bool a, bool b) { return a && b; }
inline bool logical_or(bool a, bool b) { return a || b; }
inline bool logical_xor(bool a, bool b) { return a != b; }
inline bool invert(bool x) { return !x; }
inline bool multiply(bool a, bool b) { return a && b; }

template <Float T>
T gammaln(T x) {
  // SciPy's choice.
  if (isinf(x)) return x;
#ifdef __CUDACC_RTC__
  return ::lgamma(x);
#else
  // lgamma writes a global variable.
  int ignored_sign = 0;
  return static_cast<T>(::lgamma_r(x, &ignored_sign));
#endif
}

template <Float T>
T logaddexp(T a, T b) {
  if (a == b) return a + static_cast<T>(0.693147180559945309417);
  return (a > b ? a : b) + log1p(exp(-abs(a - b)));
}

// The least integer divided by -1 traps on a CPU, as a division by zero does.
template <Integer T>
bool division_could_trap(T divisor) {
  return divisor == 0 || (is_signed<T> && divisor == static_cast<T>(-1));
}

template <Integer T>
T fmod(T a, T b) {
  return division_could_trap(b) ? T(0) : static_cast<T>(a % b);
}

template <Integer T>
T remainder(T a, T b) {
  const T rest = fmod(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

template <Integer T>
T floor_divide(T a, T b) {
  if (division_could_trap(b)) return multiply(a, b);
  return static_cast<T>(a / b - (a % b != 0 && is_negative(a) != is_negative(b) ? 1 : 0));
}

template <Float T>
T remainder(T a, T b) {
  const T rest = fmod(a, b);
  if (rest == 0) return copysign(T(0), b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

// From the exact remainder, because a / b may round up to a whole number, as 1 / 0.1 does.
template <Float T>
T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const T rest = fmod(a, b);
  const T quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? T(1) : T(0));
  if (quotient == 0) return copysign(T(0), a / b);
  const T whole = floor(quotient);
  return quotient - whole > T(0.5) ? whole + 1 : whole;
}

/// A negative exponent gives the exact power cut towards zero.
template <Integer T>
T pow(T base, T exponent) {
  if (is_negative(exponent)) base = reciprocal(base);
  T power = 1;
  for (auto bits = wrapping(exponent); bits != 0; bits >>= 1, base = square(base)) {
    if ((bits & 1) != 0) power = multiply(power, base);
  }
  return power;
}

/// An unsigned number of x's width that sorts as x does: NaN last, and both zeros alike.
template <Ordered T>
Uint64 sort_key(T x) {
  constexpr Uint64 top_bit = 1UL << (8 * sizeof(T) - 1);
  constexpr Uint64 all_bits = top_bit | (top_bit - 1);
  if constexpr (Integer<T>) {
    return cast<Uint64>(x) + (is_signed<T> ? top_bit : 0);
  } else {
    if (isnan(x)) return all_bits;
    Uint64 bits = 0;
    if constexpr (is_same<T, float>) {
      bits = from_bytes<unsigned>(x + 0);
    } else {
      bits = from_bytes<Uint64>(x + 0);
    }
    return bits ^ ((bits & top_bit) != 0 ? all_bits : top_bit);
  }
}

template <Ordered T>
bool sorts_before(T a, T b) {
  return less(a, b) || (isnan(b) && !isnan(a));
}

}  // namespace cusk::detail::scalar
