#pragma once

// Arithmetic on a kernel's real or complex scalars.

#include <cusk/internal/portable.hpp>

namespace cusk::detail {

template <class K>
CUSK_HOST_DEVICE K from_real(double value) {
  if constexpr (is_complex<K>) {
    return {static_cast<Real<K>>(value), 0};
  } else {
    return static_cast<K>(value);
  }
}

template <class K>
CUSK_HOST_DEVICE K conjugate_of(K value) {
  if constexpr (is_complex<K>) value.im = -value.im;
  return value;
}

template <class K>
CUSK_HOST_DEVICE double magnitude(K value) {
  return is_complex<K> ? std::hypot(real_part(value), imaginary_part(value))
                       : std::fabs(real_part(value));
}

/// Rounds the factor to K's precision first.
template <class K>
CUSK_HOST_DEVICE K times(double factor, K value) {
  return static_cast<Real<K>>(factor) * value;
}

/// conj(a) b, in double precision.
template <class K>
CUSK_HOST_DEVICE Wide<K> dot_of(K a, K b) {
  return convert<Wide<K>>(conjugate_of(a)) * convert<Wide<K>>(b);
}

/// R. L. Smith's method, which squares nothing.
template <class K>
CUSK_HOST_DEVICE K quotient(K a, K b) {
  if constexpr (is_complex<K>) {
    if (std::fabs(b.re) < std::fabs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const Real<K> ratio = b.im == 0 ? 0 : b.im / b.re;
    const Real<K> scale = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
  } else {
    return a / b;
  }
}

template <class K>
CUSK_HOST_DEVICE K reciprocal(K value) {
  return quotient(from_real<K>(1), value);
}

/// std::bit_cast, which device code lacks.
template <class To, class From>
CUSK_HOST_DEVICE To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To same;
  memcpy(&same, &value, sizeof same);
  return same;
}

/// Bits that look random. One to one.
CUSK_HOST_DEVICE uint64_t hash_of(int64_t number) {
  uint64_t x = (static_cast<uint64_t>(number) + 1) * 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 31)) * 0xBF58476D1CE4E5B9U;
  return x ^ (x >> 29);
}

}  // namespace cusk::detail
