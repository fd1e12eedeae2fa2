#pragma once

#include <limits>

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

/// Bounds on a magnitude, in its own precision and without a root.
template <class K>
CUSK_HOST_DEVICE Real<K> upper_size(K value) {
  if constexpr (is_complex<K>) {
    return std::fabs(value.re) + std::fabs(value.im);
  } else {
    return std::fabs(value);
  }
}

template <class K>
CUSK_HOST_DEVICE Real<K> lower_size(K value) {
  if constexpr (is_complex<K>) {
    return greater(std::fabs(value.re), std::fabs(value.im));
  } else {
    return std::fabs(value);
  }
}

/// From this condition number on, a matrix is singular to K's precision.
template <class K>
inline constexpr Real<K> largest_condition = 1 / std::numeric_limits<Real<K>>::epsilon();

/// Rows whose sizes span more than this can cost partial pivoting its accuracy.
inline constexpr int uneven_rows = 1024;

/// std::swap, which device code lacks.
template <class Value>
CUSK_HOST_DEVICE void swap_values(Value& a, Value& b) {
  const Value kept = a;
  a = b;
  b = kept;
}

}  // namespace cusk::detail
