#pragma once

#include <cusk/core/array.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail::factor {

/// The caller's matrices in a kernel, for work that needs no Stack.
template <class K>
struct Strided {
  const K* elements;
  int64_t item_step, row_step, column_step;

  CUSK_HOST_DEVICE K operator()(int64_t item, int i, int j) const {
    return elements[item * item_step + i * row_step + j * column_step];
  }
};

/// `a` has shape (count, rows, columns).
template <class T>
Strided<Kernel<T>> strided(const Array<const T>& a) {
  return {pointer(a), a.strides()[0], a.strides()[1], a.strides()[2]};
}

}  // namespace cusk::detail::factor
