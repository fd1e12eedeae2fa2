#pragma once

// scipy.fft's Fourier transforms. Each takes any view, returns a contiguous array of the input's
// precision on its device, and does not wait.

#include <utility>

#include <cusk/fft/detail/operand.hpp>
#include <cusk/fft/options.hpp>

namespace cusk::detail::spectral {

enum class Transform { fft, ifft, rfft, irfft, hfft, ihfft };

UntypedArray fourier(Transform transform, const Operand& x, const fft::Options& options);
UntypedArray fourier(Transform transform, const Operand& x, const fft::NdOptions& options);

fft::NdOptions in_two_dimensions(fft::NdOptions options);

}  // namespace cusk::detail::spectral

namespace cusk::fft {

/// Of real or complex input.
template <ArrayLike X>
auto fft(X&& x, const Options& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::fft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto fftn(X&& x, const NdOptions& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::fft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto fft2(X&& x, const NdOptions& options = {}) {
  return fftn(std::forward<X>(x), detail::spectral::in_two_dimensions(options));
}

template <ArrayLike X>
auto ifft(X&& x, const Options& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::ifft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto ifftn(X&& x, const NdOptions& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::ifft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto ifft2(X&& x, const NdOptions& options = {}) {
  return ifftn(std::forward<X>(x), detail::spectral::in_two_dimensions(options));
}

/// The n / 2 + 1 non-negative frequencies of a real signal, along the last of the axes.
template <detail::spectral::RealArrayLike X>
auto rfft(X&& x, const Options& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::rfft, operand(std::forward<X>(x)), options));
}
template <detail::spectral::RealArrayLike X>
auto rfftn(X&& x, const NdOptions& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::rfft, operand(std::forward<X>(x)), options));
}
template <detail::spectral::RealArrayLike X>
auto rfft2(X&& x, const NdOptions& options = {}) {
  return rfftn(std::forward<X>(x), detail::spectral::in_two_dimensions(options));
}

/// By default n is 2 (m - 1) for m frequencies, so give it to get an odd length back. The parts
/// that no real signal could have, such as the imaginary part at frequency zero, are ignored.
template <ArrayLike X>
auto irfft(X&& x, const Options& options = {}) {
  using namespace detail::spectral;
  return RealArrayFor<X>(fourier(Transform::irfft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto irfftn(X&& x, const NdOptions& options = {}) {
  using namespace detail::spectral;
  return RealArrayFor<X>(fourier(Transform::irfft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto irfft2(X&& x, const NdOptions& options = {}) {
  return irfftn(std::forward<X>(x), detail::spectral::in_two_dimensions(options));
}

/// The real spectrum of a Hermitian signal, given its first half. Lengths are as for irfft.
template <ArrayLike X>
auto hfft(X&& x, const Options& options = {}) {
  using namespace detail::spectral;
  return RealArrayFor<X>(fourier(Transform::hfft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto hfftn(X&& x, const NdOptions& options = {}) {
  using namespace detail::spectral;
  return RealArrayFor<X>(fourier(Transform::hfft, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto hfft2(X&& x, const NdOptions& options = {}) {
  return hfftn(std::forward<X>(x), detail::spectral::in_two_dimensions(options));
}

template <detail::spectral::RealArrayLike X>
auto ihfft(X&& x, const Options& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::ihfft, operand(std::forward<X>(x)), options));
}
template <detail::spectral::RealArrayLike X>
auto ihfftn(X&& x, const NdOptions& options = {}) {
  using namespace detail::spectral;
  return ComplexArrayFor<X>(fourier(Transform::ihfft, operand(std::forward<X>(x)), options));
}
template <detail::spectral::RealArrayLike X>
auto ihfft2(X&& x, const NdOptions& options = {}) {
  return ihfftn(std::forward<X>(x), detail::spectral::in_two_dimensions(options));
}

}  // namespace cusk::fft
