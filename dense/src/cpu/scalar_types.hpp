#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <cusk/dense/detail/promotion.hpp>
#include <cusk/internal/dispatch.hpp>

#include "portable/numbers.hpp"

namespace cusk::detail::dense {

/// An element type, and what stands for it in portable/.
template <Element T>
struct Tag {
  static constexpr DType dtype = dtype_of<T>();
  using Scalar = std::conditional_t<is_complex<T>, scalar::Complex<Real<T>>,
                                    std::conditional_t<dtype == half, scalar::Half, T>>;
};

/// Calls `work` with the Tag of `dtype`.
template <class Work>
auto with_tag(DType dtype, const Work& work) {
  return with_element_type(dtype, [&]<class T>(T /*type*/) { return work(Tag<T>{}); });
}

}  // namespace cusk::detail::dense
