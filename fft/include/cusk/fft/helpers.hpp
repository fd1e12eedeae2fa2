#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/core/reduce_options.hpp>
#include <cusk/fft/detail/operand.hpp>

namespace cusk {

namespace fft {

struct FrequencyOptions {
  detail::ByName by_name{};
  double d = 1;  ///< The distance between samples.
};

struct ShiftOptions {
  detail::ByName by_name{};
  AxisSelection axes{};
};

struct FastLengthOptions {
  detail::ByName by_name{};
  bool real = false;
};

enum class ConvolveMode {
  full,   ///< Every position where the two overlap.
  same,   ///< The middle of that, in the first operand's shape.
  valid,  ///< Where one lies wholly inside the other.
};

struct ConvolveOptions {
  detail::ByName by_name{};
  ConvolveMode mode = ConvolveMode::full;
  AxisSelection axes{};  ///< The other axes are broadcast.
};

/// The least length from `target` on whose prime factors are at most 7, or 5 for a real transform.
std::int64_t next_fast_len(std::int64_t target, const FastLengthOptions& options = {});

}  // namespace fft

namespace detail::spectral {

UntypedArray frequencies(DType dtype, std::int64_t n, double spacing, bool non_negative);
UntypedArray shift(const UntypedArray& x, const AxisSelection& axes, bool inverse);
UntypedArray convolve(const UntypedArray& in1, const UntypedArray& in2,
                      const fft::ConvolveOptions& options);

template <class T>
concept RealScalar = Scalar<T> && !is_complex<T>;

}  // namespace detail::spectral

namespace fft {

/// The frequency of each of fft's results, in cycles per unit of d, on the current device.
template <detail::spectral::RealScalar T = double>
Array<T> fftfreq(std::int64_t n, const FrequencyOptions& options = {}) {
  return Array<T>(detail::spectral::frequencies(detail::dtype_of<T>(), n, options.d, false));
}
template <detail::spectral::RealScalar T = double>
Array<T> fftfreq(std::int64_t n, double d) {
  return fftfreq<T>(n, FrequencyOptions{.d = d});
}

/// The same for rfft.
template <detail::spectral::RealScalar T = double>
Array<T> rfftfreq(std::int64_t n, const FrequencyOptions& options = {}) {
  return Array<T>(detail::spectral::frequencies(detail::dtype_of<T>(), n, options.d, true));
}
template <detail::spectral::RealScalar T = double>
Array<T> rfftfreq(std::int64_t n, double d) {
  return rfftfreq<T>(n, FrequencyOptions{.d = d});
}

/// A copy with frequency zero in the middle.
template <ArrayLike X>
auto fftshift(X&& x, const ShiftOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(shift(std::forward<X>(x).eval().untyped(), options.axes, false));
}

template <ArrayLike X>
auto ifftshift(X&& x, const ShiftOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(shift(std::forward<X>(x).eval().untyped(), options.axes, true));
}

/// scipy.signal's. Rounding errors are relative to the largest result, and one NaN spoils all.
template <ArrayLike A, ArrayLike B>
auto fftconvolve(A&& in1, B&& in2, const ConvolveOptions& options = {}) {
  using namespace detail::spectral;
  static_assert(std::same_as<RealArrayFor<A>, RealArrayFor<B>>,
                "fftconvolve takes operands of one precision: convert one with astype");
  using Result = std::conditional_t<detail::is_complex<ElementOf<A>>, ElementOf<A>, ElementOf<B>>;
  return Array<Result>(
      convolve(operand(std::forward<A>(in1)).array, operand(std::forward<B>(in2)).array, options));
}

}  // namespace fft
}  // namespace cusk
