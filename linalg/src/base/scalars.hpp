#pragma once

#include <cusk/internal/scalar_math.hpp>

namespace cusk::detail {

template <class K>
inline constexpr double epsilon_of = sizeof(Real<K>) == 4 ? 0x1p-23 : 0x1p-52;

constexpr bool is_complex_type(DType dtype) { return dtype.kind == DType::Kind::complex; }
constexpr bool is_single_precision(DType dtype) { return dtype.alignment() == 4; }

constexpr DType real_type(DType dtype) {
  return is_single_precision(dtype) ? dtype_of<float>() : dtype_of<double>();
}
constexpr double epsilon_for(DType dtype) {
  return is_single_precision(dtype) ? epsilon_of<float> : epsilon_of<double>;
}
constexpr double default_rtol(DType dtype) { return is_single_precision(dtype) ? 1e-5 : 1e-8; }

}  // namespace cusk::detail
