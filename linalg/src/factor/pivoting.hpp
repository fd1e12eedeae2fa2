#pragma once

#include <cusk/internal/scalar_math.hpp>

namespace cusk::detail {

/// LAPACK's measure of a pivot, which takes no root.
template <class K>
CUSK_HOST_DEVICE double pivot_weight(K value) {
  if constexpr (is_complex<K>) {
    return std::fabs(real_part(value)) + std::fabs(imaginary_part(value));
  } else {
    return std::fabs(real_part(value));
  }
}

/// std::swap, which device code lacks.
template <class Value>
CUSK_HOST_DEVICE void swap_values(Value& a, Value& b) {
  const Value kept = a;
  a = b;
  b = kept;
}

}  // namespace cusk::detail
