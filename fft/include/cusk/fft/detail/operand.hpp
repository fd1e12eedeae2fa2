#pragma once

#include <type_traits>
#include <utility>

#include <cusk/core/array.hpp>

namespace cusk::detail::spectral {

template <class X>
using ElementOf = typename std::remove_cvref_t<X>::value_type;

template <class X>
concept RealArrayLike = ArrayLike<X> && !is_complex<ElementOf<X>>;

template <class X>
using RealArrayFor = Array<Real<ElementOf<X>>>;

template <class X>
using ComplexArrayFor = Array<std::complex<Real<ElementOf<X>>>>;

struct Operand {
  UntypedArray array;
  bool writable;
};

template <ArrayLike X>
Operand operand(X&& x) {
  static_assert(Scalar<ElementOf<X>>,
                "transforms take float, double and their complex types: convert with astype");
  const auto array = std::forward<X>(x).eval();
  return {array.untyped(), !std::is_const_v<std::remove_pointer_t<decltype(array.data())>>};
}

}  // namespace cusk::detail::spectral
