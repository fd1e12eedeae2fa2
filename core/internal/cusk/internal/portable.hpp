#pragma once

// The vocabulary of kernels that are written once for both back ends.

#include <atomic>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cusk/core/array.hpp>

#ifdef __CUDACC__
#define CUSK_HOST_DEVICE __host__ __device__ __forceinline__
#define CUSK_NO_INLINE __host__ __device__ __noinline__
#else
#define CUSK_HOST_DEVICE inline
#define CUSK_NO_INLINE
#endif

#ifdef __CUDA_ARCH__
#define CUSK_UNROLL _Pragma("unroll")
#define CUSK_NO_UNROLL _Pragma("unroll 1")
#else
#define CUSK_UNROLL
#define CUSK_NO_UNROLL
#endif

/// Expands `macro(T)` for each Scalar, to instantiate templates.
#define CUSK_FOR_EACH_SCALAR(macro) \
  macro(float) macro(double) macro(std::complex<float>) macro(std::complex<double>)

namespace cusk::detail {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// std::complex for kernels: its arithmetic is not available in device code.
template <class R>
struct Complex {
  R re;
  R im;

  friend CUSK_HOST_DEVICE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend CUSK_HOST_DEVICE Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend CUSK_HOST_DEVICE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend CUSK_HOST_DEVICE Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
  friend CUSK_HOST_DEVICE bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
};

template <class R>
struct RealOf<Complex<R>> {
  using Type = R;
};

/// The type that stands for T in a kernel.
template <class T>
using Kernel = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

/// A kernel's scalar in double precision.
template <class K>
using Wide = std::conditional_t<is_complex<K>, Complex<double>, double>;

/// The array's address for a kernel on the current stream.
template <class T>
auto* pointer(const Array<T>& array) {
  using K = Kernel<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const K, K>*>(array.data());
}

template <class Item>
Item* pointer_to(const Buffer& buffer) {
  return static_cast<Item*>(buffer.data());
}

template <class T>
Kernel<T> to_kernel(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

/// Changes the precision of a real or complex scalar.
template <class To, class From>
CUSK_HOST_DEVICE To convert(From value) {
  if constexpr (is_complex<From>) {
    return {static_cast<Real<To>>(value.re), static_cast<Real<To>>(value.im)};
  } else {
    return static_cast<To>(value);
  }
}

template <class K>
CUSK_HOST_DEVICE double real_part(K value) {
  if constexpr (is_complex<K>) {
    return value.re;
  } else {
    return value;
  }
}

template <class K>
CUSK_HOST_DEVICE double imaginary_part([[maybe_unused]] K value) {
  if constexpr (is_complex<K>) {
    return value.im;
  } else {
    return 0;
  }
}

/// The real part of conj(a) b, in double precision.
template <class K>
CUSK_HOST_DEVICE double real_dot(K a, K b) {
  if constexpr (is_complex<K>) {
    return real_part(a) * real_part(b) + imaginary_part(a) * imaginary_part(b);
  } else {
    return real_part(a) * real_part(b);
  }
}

template <class K>
CUSK_HOST_DEVICE bool is_finite(K value) {
  return std::isfinite(real_part(value)) && std::isfinite(imaginary_part(value));
}

template <class Number>
CUSK_HOST_DEVICE constexpr Number lesser(Number a, Number b) {
  return b < a ? b : a;
}

template <class Number>
CUSK_HOST_DEVICE constexpr Number greater(Number a, Number b) {
  return a < b ? b : a;
}

CUSK_HOST_DEVICE constexpr int64_t divide_up(int64_t count, int64_t group) {
  return (count + group - 1) / group;
}

/// The first position in [first, last) whose value is not below `value`, or `last`.
template <class Sorted>
CUSK_HOST_DEVICE int64_t lower_bound(const Sorted& sorted, int64_t first, int64_t last,
                                     int64_t value) {
  while (first < last) {
    const int64_t middle = first + (last - first) / 2;
    if (sorted[middle] < value) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// Reads data that is used once, so that a GPU keeps its caches for data that is used again.
template <class K>
CUSK_HOST_DEVICE K load_once(const K* address) {
#ifdef __CUDA_ARCH__
  if constexpr (is_complex<K>) {
    return {load_once(&address->re), load_once(&address->im)};
  } else {
    return __ldcs(address);
  }
#else
  return *address;
#endif
}

// Atomics on bits only: their result does not depend on the order of the threads.

CUSK_HOST_DEVICE void set_bits(uint32_t& word, uint32_t bits) {
  // Most callers find the bits set already, and a read is far cheaper than a contended write.
#ifdef __CUDA_ARCH__
  if ((word & bits) != bits) atomicOr(&word, bits);
#else
  const std::atomic_ref<uint32_t> shared(word);
  if ((shared.load(std::memory_order_relaxed) & bits) != bits) {
    shared.fetch_or(bits, std::memory_order_relaxed);
  }
#endif
}

CUSK_HOST_DEVICE void clear_bits(uint32_t& word, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicAnd(&word, ~bits);
#else
  std::atomic_ref<uint32_t>(word).fetch_and(~bits, std::memory_order_relaxed);
#endif
}

}  // namespace cusk::detail
