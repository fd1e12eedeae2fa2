#pragma once

// NumPy 2's type promotion. The headers use it for static types, and the library for the same
// types at run time.

#include <complex>
#include <cstdint>
#include <type_traits>

#include <cusk/core/dtype.hpp>

namespace cusk::detail::dense {

using Kind = DType::Kind;

inline constexpr DType boolean = dtype_of<bool>();
inline constexpr DType int8 = dtype_of<std::int8_t>();
inline constexpr DType int64 = dtype_of<std::int64_t>();
inline constexpr DType uint64 = dtype_of<std::uint64_t>();
inline constexpr DType half = dtype_of<float16>();
inline constexpr DType float32 = dtype_of<float>();
inline constexpr DType float64 = dtype_of<double>();
inline constexpr DType complex64 = dtype_of<std::complex<float>>();
inline constexpr DType complex128 = dtype_of<std::complex<double>>();

constexpr bool is_integer(DType type) {
  return type.kind == Kind::signed_integer || type.kind == Kind::unsigned_integer;
}
constexpr bool is_inexact(DType type) { return type.kind >= Kind::real; }

/// Orders bool, integers of either sign, reals and complex numbers.
constexpr Kind category(DType type) { return is_integer(type) ? Kind::signed_integer : type.kind; }

constexpr DType sized(Kind kind, int bytes) { return {kind, static_cast<std::uint8_t>(bytes)}; }

constexpr DType real_of(DType type) {
  return type.kind == Kind::complex ? sized(Kind::real, type.bytes / 2) : type;
}

/// The smallest inexact type that holds every value, or else float64.
constexpr DType smallest_inexact(DType type) {
  return is_inexact(type) ? type : sized(Kind::real, type.bytes < 8 ? 2 * type.bytes : 8);
}

constexpr DType inexact_or_double(DType type) { return is_inexact(type) ? type : float64; }

/// The type of a sum or a product.
constexpr DType total_type(DType type) {
  if (is_inexact(type)) return type;
  return type.kind == Kind::unsigned_integer ? uint64 : int64;
}

/// The type of a variance or a norm.
constexpr DType magnitude_type(DType type) { return real_of(inexact_or_double(type)); }

constexpr DType promote(DType a, DType b) {
  if (a.kind > b.kind) return promote(b, a);
  if (a.kind == Kind::boolean) return b;
  if (a.kind == b.kind) return a.bytes > b.bytes ? a : b;
  if (b.kind == Kind::unsigned_integer) {
    if (a.bytes > b.bytes) return a;
    return b.bytes < 8 ? sized(Kind::signed_integer, 2 * b.bytes) : float64;
  }
  if (is_integer(a)) return promote(smallest_inexact(a), b);
  return a == float64 ? complex128 : b;
}

/// A C++ scalar is weak: its category counts, and its width does not.
struct OperandType {
  DType dtype;
  bool weak = false;
};

constexpr DType promote(OperandType a, OperandType b) {
  if (!a.weak && !b.weak) return promote(a.dtype, b.dtype);
  if (!b.weak || (a.weak && category(a.dtype) < category(b.dtype))) return promote(b, a);
  if (a.weak) {
    if (is_integer(a.dtype)) return int64;
    return is_inexact(b.dtype) ? promote(a.dtype, b.dtype) : a.dtype;
  }
  if (category(b.dtype) <= category(a.dtype)) return a.dtype;
  if (a.dtype.kind == Kind::real) return promote(a.dtype, complex64);
  if (is_integer(b.dtype)) return int64;
  return b.dtype.kind == Kind::real ? float64 : complex128;
}

/// Stands for a DType as a template argument: g++ 12 and nvcc mishandle one of class type.
constexpr int id_of(DType type) { return static_cast<int>(type.kind) * 256 + type.bytes; }

template <int Id, class First, class... Rest>
constexpr auto first_with_id() {
  if constexpr (id_of(dtype_of<First>()) == Id) {
    return First{};
  } else {
    return first_with_id<Id, Rest...>();
  }
}

template <int Id>
using TypeOf = decltype(first_with_id<Id, double, bool, std::int64_t, float, std::int32_t,
                                      std::complex<double>, std::complex<float>, float16,
                                      std::int8_t, std::int16_t, std::uint8_t, std::uint16_t,
                                      std::uint32_t, std::uint64_t>());

}  // namespace cusk::detail::dense
