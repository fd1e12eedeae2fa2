#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <cusk/dense/detail/promotion.hpp>

#include "portable/numbers.hpp"

namespace cusk::detail::dense {

/// An element type, and what stands for it in portable/.
template <Element T>
struct Tag {
  static constexpr DType dtype = dtype_of<T>();
  using Scalar = std::conditional_t<is_complex<T>, scalar::Complex<Real<T>>,
                                    std::conditional_t<dtype == half, scalar::Half, T>>;
};

/// Calls `work` with the Tag of `dtype`, which must be one of the types.
template <class First, class... Rest, class Work>
auto with_tag_among(DType dtype, const Work& work) {
  if constexpr (sizeof...(Rest) > 0) {
    if (dtype != dtype_of<First>()) return with_tag_among<Rest...>(dtype, work);
  }
  return work(Tag<First>{});
}

template <class Work>
auto with_tag(DType dtype, const Work& work) {
  return with_tag_among<double, float, std::int64_t, std::int32_t, bool, std::complex<double>,
                        std::complex<float>, float16, std::int8_t, std::int16_t, std::uint8_t,
                        std::uint16_t, std::uint32_t, std::uint64_t>(dtype, work);
}

}  // namespace cusk::detail::dense
