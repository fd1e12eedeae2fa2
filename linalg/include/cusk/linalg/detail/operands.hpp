#pragma once

#include <complex>
#include <type_traits>
#include <utility>

#include <cusk/dense/elementwise.hpp>

namespace cusk::detail::factor {

template <class A>
using ElementOf = typename std::remove_cvref_t<A>::value_type;

template <class E>
inline constexpr bool is_single = std::is_same_v<Real<E>, float> || std::is_same_v<E, float16>;

template <class... As>
using RealFor = std::conditional_t<(is_single<ElementOf<As>> && ...), float, double>;

/// The type that a dense routine computes in: integers give double, and float16 float.
template <class... As>
using ScalarFor = std::conditional_t<(is_complex<ElementOf<As>> || ...),
                                     std::complex<RealFor<As...>>, RealFor<As...>>;

/// An array that may be written, if the caller's could.
template <class T>
struct Input : Array<const T> {
  bool is_writable;
};

template <class T, class A>
Input<T> input(A&& a) {
  if constexpr (std::is_same_v<ElementOf<A>, T>) {
    const auto array = std::forward<A>(a).eval();
    return {array, std::is_same_v<decltype(array), const Array<T>>};
  } else {
    return {cusk::astype<T>(std::forward<A>(a)).eval(), true};
  }
}

}  // namespace cusk::detail::factor
