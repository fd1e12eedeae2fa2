#pragma once

// Work on each element of A x, in the product's own kernel where that can be. For files listed as
// KERNELS.

#include <cusk/internal/reduce.hpp>

#include "operator/fast_operator.hpp"

namespace cusk::detail {

template <class K>
struct StoredProduct {
  const K* y;
  CUSK_HOST_DEVICE K row_times(int64_t row, const K* /*x*/) const { return y[row]; }
};

template <class K, class View, class Work>
struct OnProduct {
  View a;
  const K* x;
  Work work;

  CUSK_HOST_DEVICE bool begin() { return begin_kernel(work); }
  CUSK_HOST_DEVICE auto operator()(int64_t row) const {
    const auto operands = work.load(row);
    return work(row, a.row_times(row, x), operands);
  }
};

/// Calls `launch(functor, tiling)`, where the functor gives `work(i, (A x)[i], work.load(i))`. The
/// loads come first, to be in flight during the product. An unfused product passes through `room`.
template <class T, class Work, class Launch>
void with_product(const FastOperator& a, const Array<T>& x, const Array<T>& room, const Work& work,
                  const Launch& launch) {
  using K = Kernel<T>;
  if (a.is_sliced()) {
    const SlicedMatrix<T>& sliced = a.sliced<T>();
    return sliced.visit([&]<class View>(const View& view) {
      launch(OnProduct<K, View, Work>{view, pointer(x), work}, sliced.pattern.tiling);
    });
  }
  a.apply(x, room);
  launch(OnProduct<K, StoredProduct<K>, Work>{{pointer(room)}, nullptr, work}, reduction_tiling);
}

}  // namespace cusk::detail
