#pragma once

#include <cusk/internal/portable.hpp>
#include <cusk/sparse/matmul.hpp>

namespace cusk::detail {

/// y[row] = alpha sum + beta addend[row], in Sum's precision.
template <class K, class Sum>
struct StoreRow {
  Sum alpha;
  Sum beta;
  const K* addend;  ///< Null if beta is zero, so that a stale NaN cannot leak through.
  K* y;

  CUSK_HOST_DEVICE void operator()(int64_t row, Sum sum) const {
    sum = alpha * sum;
    if (addend != nullptr) sum = sum + beta * convert<Sum>(addend[row]);
    y[row] = convert<K>(sum);
  }
};

template <class T>
StoreRow<Kernel<T>, Kernel<T>> store_into(const Array<T>& y, const MatmulOptions<T>& options) {
  return {to_kernel(options.alpha), to_kernel(options.beta),
          options.beta == T(0) ? nullptr : pointer(y), pointer(y)};
}

}  // namespace cusk::detail
