#pragma once

// The headers in this folder are compiled into the CPU back end, and embedded as text for NVRTC.
// There they include no standard header, which would take longer than the kernel.

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): NVRTC has these names in no namespace

#include <cusk/core/float16.hpp>
#endif

namespace cusk::detail::scalar {

using Int64 = long;
using Uint64 = unsigned long;

struct Half {
  unsigned short bits;
};

template <class R>
struct Complex {
  R re;
  R im;

  // For users' kernels.
  R real() const { return re; }
  R imag() const { return im; }
};

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T>
inline constexpr bool is_complex = false;
template <class R>
inline constexpr bool is_complex<Complex<R>> = true;

template <class T>
concept Float = is_same<T, float> || is_same<T, double>;

/// Includes bool.
template <class T>
concept Integer = !Float<T> && !is_complex<T> && !is_same<T, Half>;

template <class T>
concept Ordered = Float<T> || Integer<T>;

template <Integer T>
inline constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(0);

template <class To, class From>
To from_bytes(const From& from) {
  To to;
#ifdef __CUDACC_RTC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof(To));
#endif
  return to;
}

template <Float T>
T infinity() {
  return static_cast<T>(from_bytes<float>(0x7F800000U));
}

#ifdef __CUDACC_RTC__

inline float widen(Half x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}
inline Half narrow(float x) {
  Half half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
  return half;
}
inline Half narrow(double x) {
  Half half;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half.bits) : "d"(x));
  return half;
}

#else

inline float widen(Half x) { return float16::from_bits(x.bits); }
inline Half narrow(double x) { return {float16(x).bits()}; }

#endif

// C++ leaves the values out of range undefined, and the two back ends would differ.
template <Integer To, Float From>
To cut_to_integer(From x) {
  constexpr auto limit = static_cast<From>(1UL << 63);
  if (x > -limit && x < limit) return static_cast<To>(static_cast<Int64>(x));
  if (x < 0) return static_cast<To>(1UL << 63);
  if (!(x > 0)) return 0;
  if constexpr (is_same<To, Uint64>) {
    return x < 2 * limit ? static_cast<Uint64>(x) : ~0UL;
  } else {
    return static_cast<To>(~0UL >> 1);
  }
}

template <class To, class From>
To cast(From x) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (is_same<From, Half>) {
    return cast<To>(widen(x));
  } else if constexpr (is_complex<From> && is_complex<To>) {
    return {cast<decltype(To::re)>(x.re), cast<decltype(To::re)>(x.im)};
  } else if constexpr (is_complex<From>) {
    return is_same<To, bool> ? cast<To>(x.re != 0 || x.im != 0) : cast<To>(x.re);
  } else if constexpr (is_complex<To>) {
    return {cast<decltype(To::re)>(x), 0};
  } else if constexpr (is_same<To, Half>) {
    return is_same<From, double> ? narrow(cast<double>(x)) : narrow(cast<float>(x));
  } else if constexpr (is_same<To, bool>) {
    return x != 0;
  } else if constexpr (Integer<To> && Float<From>) {
    return cut_to_integer<To>(x);
  } else {
    return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

}  // namespace cusk::detail::scalar

#ifdef __CUDACC_RTC__
namespace cusk {
template <class R>
using complex = detail::scalar::Complex<R>;
}
#endif
