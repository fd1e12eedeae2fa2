#pragma once

// Sums of products in twice the precision of their terms. Near the limit set by rounding, a
// residual in working precision is wrong by as much as its own size, and could pass a tolerance by
// luck.

#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// The unevaluated sum high + low (Ogita, Rump and Oishi's Dot2).
struct DoubleDouble {
  double high;
  double low;

  CUSK_HOST_DEVICE static DoubleDouble product(double a, double b) {
    const double rounded = a * b;
    return {rounded, std::fma(a, b, -rounded)};
  }

  friend CUSK_HOST_DEVICE DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const double sum = a.high + b.high;
    const double from_b = sum - a.high;
    const double error = (a.high - (sum - from_b)) + (b.high - from_b);
    return {sum, error + (a.low + b.low)};
  }

  /// minuend - (high + low). The first difference is exact wherever it cancels.
  CUSK_HOST_DEVICE double subtracted_from(double minuend) const { return (minuend - high) - low; }
};

struct ComplexDoubleDouble {
  DoubleDouble re;
  DoubleDouble im;

  friend CUSK_HOST_DEVICE ComplexDoubleDouble operator+(ComplexDoubleDouble a,
                                                        ComplexDoubleDouble b) {
    return {a.re + b.re, a.im + b.im};
  }
};

/// The type with twice K's precision.
template <class K>
using Doubled =
    std::conditional_t<std::is_same_v<Real<K>, float>, Wide<K>,
                       std::conditional_t<is_complex<K>, ComplexDoubleDouble, DoubleDouble>>;

/// a b, as a K or a Doubled<K>.
template <class Sum, class K>
CUSK_HOST_DEVICE Sum product_as(K a, K b) {
  if constexpr (std::is_same_v<Sum, DoubleDouble>) {
    return DoubleDouble::product(a, b);
  } else if constexpr (std::is_same_v<Sum, ComplexDoubleDouble>) {
    return {DoubleDouble::product(a.re, b.re) + DoubleDouble::product(-a.im, b.im),
            DoubleDouble::product(a.re, b.im) + DoubleDouble::product(a.im, b.re)};
  } else {
    return convert<Sum>(a) * convert<Sum>(b);
  }
}

/// minuend - sum, rounded to K.
template <class K>
CUSK_HOST_DEVICE K rounded_difference(K minuend, Doubled<K> sum) {
  if constexpr (std::is_same_v<Real<K>, float>) {
    return convert<K>(convert<Wide<K>>(minuend) - sum);
  } else if constexpr (is_complex<K>) {
    return {sum.re.subtracted_from(minuend.re), sum.im.subtracted_from(minuend.im)};
  } else {
    return sum.subtracted_from(minuend);
  }
}

}  // namespace cusk::detail
