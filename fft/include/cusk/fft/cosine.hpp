#pragma once

// scipy.fft's cosine and sine transforms, of types 1 to 4. Each takes any view, returns a
// contiguous array of the input's type on its device, and does not wait. The two parts of a complex
// input are transformed separately.

#include <utility>

#include <cusk/fft/detail/operand.hpp>
#include <cusk/fft/options.hpp>

namespace cusk::detail::spectral {

enum class RealTransform { dct, idct, dst, idst };

UntypedArray cosine(RealTransform transform, const Operand& x, const fft::DctOptions& options);
UntypedArray cosine(RealTransform transform, const Operand& x, const fft::DctnOptions& options);

}  // namespace cusk::detail::spectral

namespace cusk::fft {

template <ArrayLike X>
auto dct(X&& x, const DctOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::dct, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto dctn(X&& x, const DctnOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::dct, operand(std::forward<X>(x)), options));
}

template <ArrayLike X>
auto idct(X&& x, const DctOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::idct, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto idctn(X&& x, const DctnOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::idct, operand(std::forward<X>(x)), options));
}

template <ArrayLike X>
auto dst(X&& x, const DctOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::dst, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto dstn(X&& x, const DctnOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::dst, operand(std::forward<X>(x)), options));
}

template <ArrayLike X>
auto idst(X&& x, const DctOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::idst, operand(std::forward<X>(x)), options));
}
template <ArrayLike X>
auto idstn(X&& x, const DctnOptions& options = {}) {
  using namespace detail::spectral;
  return Array<ElementOf<X>>(cosine(RealTransform::idst, operand(std::forward<X>(x)), options));
}

}  // namespace cusk::fft
