#pragma once

// The operations on complex numbers. The inverse functions follow W. Kahan, "Branch Cuts for
// Complex Elementary Functions" (1987), so the sign of a zero picks the side of a cut.

#include "portable/real_functions.hpp"

namespace cusk::detail::scalar {

#define CUSK_UNARY(name, Result, ...) \
  template <class R>                  \
  Result name(Complex<R> z) {         \
    return __VA_ARGS__;               \
  }
#define CUSK_BINARY(name, Result, ...)      \
  template <class R>                        \
  Result name(Complex<R> a, Complex<R> b) { \
    return __VA_ARGS__;                     \
  }
#define CUSK_OPERATOR(symbol, name)                    \
  CUSK_BINARY(operator symbol, Complex<R>, name(a, b)) \
  template <class R, Ordered N>                        \
  Complex<R> operator symbol(Complex<R> a, N b) {      \
    return name(a, cast<Complex<R>>(b));               \
  }                                                    \
  template <class R, Ordered N>                        \
  Complex<R> operator symbol(N a, Complex<R> b) {      \
    return name(cast<Complex<R>>(a), b);               \
  }                                                    \
  template <class R, class N>                          \
  Complex<R>& operator symbol##=(Complex<R>& a, N b) { \
    return a = a symbol b;                             \
  }

template <class R>
inline constexpr R ln2 = static_cast<R>(0.693147180559945309417);
template <class R>
inline constexpr R ln10 = static_cast<R>(2.302585092994045684018);

/// a b, where zero times infinity is zero.
template <Float R>
R times_unless_zero(R a, R b) {
  return b == 0 ? (a < 0 ? -b : b) : a * b;
}

// R. L. Smith's method, which squares nothing.
template <class R>
Complex<R> divide(Complex<R> a, Complex<R> b) {
  if (b.re == 0 && b.im == 0) return {a.re / abs(b.re), a.im / abs(b.re)};
  if (abs(b.re) < abs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const R ratio = b.im / b.re;
  const R scale = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}

// clang-format off
CUSK_UNARY(real, R, z.re)
CUSK_UNARY(imag, R, z.im)
CUSK_UNARY(abs, R, hypot(z.re, z.im))
CUSK_UNARY(angle, R, arctan2(z.im, z.re))
CUSK_UNARY(conj, Complex<R>, {z.re, -z.im})
CUSK_UNARY(negative, Complex<R>, {-z.re, -z.im})
CUSK_UNARY(times_i, Complex<R>, {-z.im, z.re})
CUSK_UNARY(over_i, Complex<R>, {z.im, -z.re})
CUSK_UNARY(rint, Complex<R>, {rint(z.re), rint(z.im)})
CUSK_UNARY(isnan, bool, isnan(z.re) || isnan(z.im))
CUSK_UNARY(isinf, bool, isinf(z.re) || isinf(z.im))
CUSK_UNARY(isfinite, bool, isfinite(z.re) && isfinite(z.im))
CUSK_BINARY(add, Complex<R>, {a.re + b.re, a.im + b.im})
CUSK_BINARY(subtract, Complex<R>, {a.re - b.re, a.im - b.im})
CUSK_BINARY(multiply, Complex<R>, {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re})
CUSK_BINARY(equal, bool, a.re == b.re && a.im == b.im)
CUSK_BINARY(less, bool, !isnan(a) && !isnan(b) && (a.re < b.re || (a.re == b.re && a.im < b.im)))
CUSK_BINARY(less_equal, bool, less(a, b) || equal(a, b))
CUSK_UNARY(square, Complex<R>, multiply(z, z))
CUSK_UNARY(reciprocal, Complex<R>, divide(Complex<R>{1, 0}, z))

// For users' kernels.
CUSK_OPERATOR(+, add) CUSK_OPERATOR(-, subtract) CUSK_OPERATOR(*, multiply) CUSK_OPERATOR(/, divide)
CUSK_UNARY(operator-, Complex<R>, negative(z))
CUSK_BINARY(operator==, bool, equal(a, b))
    // clang-format on

    template <class R>
    Complex<R> sign(Complex<R> z) {
  if (isinf(z)) z = {isinf(z.re) ? sign(z.re) : R(0), isinf(z.im) ? sign(z.im) : R(0)};
  if (isinf(abs(z))) z = {z.re / 2, z.im / 2};
  const R length = abs(z);
  return length == 0 ? Complex<R>{0, 0} : Complex<R>{z.re / length, z.im / length};
}

template <class R>
Complex<R> sqrt(Complex<R> z) {
  if (isinf(z.im)) return {abs(z.im), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  // Scaled by a power of four, away from overflow and underflow.
  const R root = abs(z.re) > 1 || abs(z.im) > 1 ? R(0.5) : R(1 << 30);
  const R x = abs(z.re) * root * root;
  const R major = sqrt((x + hypot(x, z.im * root * root)) / 2) / root;
  const R minor = abs(z.im) / (2 * major);
  return z.re >= 0 ? Complex<R>{major, copysign(minor, z.im)}
                   : Complex<R>{minor, copysign(major, z.im)};
}

/// factor exp(z), whose parts may fit where its length does not.
template <class R>
Complex<R> huge_exp(Complex<R> z, R factor) {
  const R root = exp(z.re / 2);
  return {root * (factor * cos(z.im)) * root,
          times_unless_zero(root, times_unless_zero(root, factor * sin(z.im)))};
}

template <class R>
Complex<R> sinh(Complex<R> z) {
  if (isinf(cosh(z.re))) return huge_exp(z.re > 0 ? z : negative(z), sign(z.re) / 2);
  return {sinh(z.re) * cos(z.im), times_unless_zero(cosh(z.re), sin(z.im))};
}

template <class R>
Complex<R> cosh(Complex<R> z) {
  if (isinf(cosh(z.re))) return huge_exp(z.re > 0 ? z : negative(z), R(0.5));
  return {cosh(z.re) * cos(z.im), times_unless_zero(sinh(z.re), sin(z.im))};
}

template <class R>
Complex<R> exp(Complex<R> z) {
  const R length = exp(z.re);
  if (length == 0 && !isfinite(z.im)) return {0, 0};
  if (isinf(length)) return huge_exp(z, R(1));
  return {length * cos(z.im), times_unless_zero(length, sin(z.im))};
}

template <class R>
Complex<R> expm1(Complex<R> z) {
  return {expm1(z.re) * cos(z.im) - 2 * square(sin(z.im / 2)),
          times_unless_zero(exp(z.re), sin(z.im))};
}

template <class R>
Complex<R> log(Complex<R> z) {
  const R length = abs(z);
  if (isinf(length)) return {log(hypot(z.re / 2, z.im / 2)) + ln2<R>, angle(z)};
  if (!(length > R(0.7) && length < R(1.5))) return {log(length), angle(z)};
  if (abs(z.re) < abs(z.im)) return {log1p((z.im - 1) * (z.im + 1) + z.re * z.re) / 2, angle(z)};
  return {log1p((z.re - 1) * (z.re + 1) + z.im * z.im) / 2, angle(z)};
}

template <class R>
Complex<R> log1p(Complex<R> z) {
  if (!(abs(z) < R(0.5))) return log(Complex<R>{1 + z.re, z.im});
  return {log1p(z.re * (2 + z.re) + z.im * z.im) / 2, arctan2(z.im, 1 + z.re)};
}

template <class R>
Complex<R> pow(Complex<R> base, Complex<R> exponent) {
  if (exponent.re == 0 && exponent.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0 && exponent.re > 0) return {0, 0};
  if (exponent.im != 0 || exponent.re != rint(exponent.re) || !(abs(exponent.re) < 100)) {
    return exp(multiply(exponent, log(base)));
  }
  // Small whole powers are exact where the products are.
  Complex<R> power = base;
  for (int bits = static_cast<int>(abs(exponent.re)) - 1; bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = multiply(power, base);
    base = square(base);
  }
  return exponent.re < 0 ? reciprocal(power) : power;
}

template <class R>
Complex<R> tanh(Complex<R> z) {
  if (abs(z.re) > 22) return {sign(z.re), 2 * sin(2 * z.im) * exp(-2 * abs(z.re))};
  const R t = tan(z.im);
  const R s = sinh(z.re);
  const R divisor = 1 + (1 + t * t) * s * s;
  return {(1 + t * t) * sqrt(1 + s * s) * s / divisor, t / divisor};
}

// Beyond this, 1 + z^2 is z^2 in both precisions, and the products below could overflow.
template <class R>
bool is_huge(Complex<R> z) {
  return abs(z.re) > R(1e9) || abs(z.im) > R(1e9);
}

template <class R>
Complex<R> arcsin(Complex<R> z) {
  if (is_huge(z)) return {arctan2(z.re, abs(z.im)), copysign(log(z).re + ln2<R>, z.im)};
  const Complex<R> below = sqrt(Complex<R>{1 - z.re, -z.im});
  const Complex<R> above = sqrt(Complex<R>{1 + z.re, z.im});
  return {arctan2(z.re, multiply(below, above).re), arcsinh(multiply(conj(below), above).im)};
}

template <class R>
Complex<R> arccos(Complex<R> z) {
  if (is_huge(z)) return {abs(angle(z)), -arcsin(z).im};
  const Complex<R> below = sqrt(Complex<R>{1 - z.re, -z.im});
  const Complex<R> above = sqrt(Complex<R>{1 + z.re, z.im});
  return {2 * arctan2(below.re, above.re), arcsinh(multiply(conj(above), below).im)};
}

template <class R>
Complex<R> arccosh(Complex<R> z) {
  const Complex<R> w = arccos(z);
  return {abs(w.im), copysign(w.re, z.im)};
}

template <class R>
Complex<R> arctanh(Complex<R> z) {
  const R x = abs(z.re);
  if (is_huge(z)) {
    return {isinf(z) ? copysign(R(0), z.re) : reciprocal(z).re, copysign(arccos(R(0)), z.im)};
  }
  const R from_pole = hypot(1 - x, z.im);
  const R twice = from_pole < R(0.5) ? log(hypot(1 + x, z.im)) - log(from_pole)
                                     : log1p(4 * x / square(from_pole)) / 2;
  return {copysign(twice / 2, z.re), arctan2(2 * z.im, (1 - x) * (1 + x) - z.im * z.im) / 2};
}

// clang-format off
CUSK_UNARY(exp2, Complex<R>, {exp2(z.re) * cos(z.im * ln2<R>), times_unless_zero(exp2(z.re), sin(z.im * ln2<R>))})
CUSK_UNARY(log2, Complex<R>, {log(z).re / ln2<R>, angle(z) / ln2<R>})
CUSK_UNARY(log10, Complex<R>, {log(z).re / ln10<R>, angle(z) / ln10<R>})
CUSK_UNARY(sin, Complex<R>, over_i(sinh(times_i(z))))
CUSK_UNARY(cos, Complex<R>, cosh(times_i(z)))
CUSK_UNARY(tan, Complex<R>, over_i(tanh(times_i(z))))
CUSK_UNARY(arcsinh, Complex<R>, over_i(arcsin(times_i(z))))
CUSK_UNARY(arctan, Complex<R>, over_i(arctanh(times_i(z))))
// clang-format on

#undef CUSK_UNARY
#undef CUSK_BINARY
#undef CUSK_OPERATOR

/// NumPy's order: numbers, then x + NaN i, then NaN + y i, then NaN + NaN i.
template <class R>
bool sorts_before(Complex<R> a, Complex<R> b) {
  if (isnan(a.re) != isnan(b.re)) return isnan(b.re);
  if (isnan(a.im) != isnan(b.im)) return isnan(b.im);
  return a.re < b.re || (!(b.re < a.re) && a.im < b.im);
}

}  // namespace cusk::detail::scalar
