#pragma once

// From an element type at run time to a template's. Each function calls `work` with a value of the
// type, as in `with_scalar_type(dtype, [&]<class T>(T) { ... })`.

#include <complex>
#include <cstdint>

#include <cusk/core/dtype.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// The last of the types stands for any `dtype` that is none of the others.
template <class First, class... Rest, class Work>
auto with_type_among(DType dtype, const Work& work) {
  if constexpr (sizeof...(Rest) > 0) {
    if (dtype != dtype_of<First>()) return with_type_among<Rest...>(dtype, work);
  }
  return work(First{});
}

/// Any type that an array can hold.
template <class Work>
auto with_element_type(DType dtype, const Work& work) {
  return with_type_among<double, float, std::int64_t, std::int32_t, bool, std::complex<double>,
                         std::complex<float>, float16, std::int8_t, std::int16_t, std::uint8_t,
                         std::uint16_t, std::uint32_t, std::uint64_t>(dtype, work);
}

/// One of the four scalars of matrices and solvers. Any other type counts as double.
template <class Work>
auto with_scalar_type(DType dtype, const Work& work) {
  return with_type_among<float, std::complex<float>, std::complex<double>, double>(dtype, work);
}

/// The same, but with the type that stands for that scalar in a kernel.
template <class Work>
auto with_kernel_type(DType dtype, const Work& work) {
  return with_scalar_type(dtype, [&]<class T>(T /*type*/) { return work(Kernel<T>{}); });
}

}  // namespace cusk::detail
