#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include <cusk/core/float16.hpp>

namespace cusk::detail {

/// The scalars of matrices and solvers.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// What an array can hold.
template <class T>
concept Element = Scalar<T> || std::same_as<T, float16> ||(std::integral<T> && sizeof(T) <= 8);

template <class T>
struct RealOf {
  using Type = T;
};
template <class T>
struct RealOf<std::complex<T>> {
  using Type = T;
};

/// T, or the type of its parts if it is complex.
template <class T>
using Real = typename RealOf<T>::Type;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// An element type at run time.
struct DType {
  enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, real, complex };
  Kind kind = Kind::real;
  std::uint8_t bytes = 8;

  constexpr int alignment() const { return kind == Kind::complex ? bytes / 2 : bytes; }
  friend constexpr bool operator==(DType, DType) = default;
};

/// NumPy's name, such as "float64".
std::string name_of(DType dtype);

template <Element T>
constexpr DType dtype_of() {
  using Kind = DType::Kind;
  if (std::is_same_v<T, bool>) return {Kind::boolean, 1};
  if (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T)};
  }
  return {is_complex<T> ? Kind::complex : Kind::real, sizeof(T)};
}

}  // namespace cusk::detail
