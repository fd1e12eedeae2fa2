#pragma once

// The operations that follow from an order, for all types.

#include "portable/complex_functions.hpp"

namespace cusk::detail::scalar {

template <class T>
bool not_equal(T a, T b) {
  return !equal(a, b);
}

template <class T>
bool greater(T a, T b) {
  return less(b, a);
}

template <class T>
bool greater_equal(T a, T b) {
  return less_equal(b, a);
}

/// The first NaN, if there is one.
template <class T>
T minimum(T a, T b) {
  return isnan(a) || less_equal(a, b) ? a : b;
}

template <class T>
T maximum(T a, T b) {
  return isnan(a) || less_equal(b, a) ? a : b;
}

/// The number of elements that sort before `value`; with `AfterEqual`, equal ones count too.
template <bool AfterEqual, class T>
Int64 search(const T* sorted, Int64 length, T value) {
  Int64 first = 0;
  while (first < length) {
    const Int64 middle = first + (length - first) / 2;
    if (AfterEqual ? !sorts_before(value, sorted[middle]) : sorts_before(sorted[middle], value)) {
      first = middle + 1;
    } else {
      length = middle;
    }
  }
  return first;
}

}  // namespace cusk::detail::scalar
