#pragma once

// What a product does with each row's sum, whose type it names.

#include <cusk/internal/compensated.hpp>
#include <cusk/internal/frozen_scalars.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/sparse/matmul.hpp>

namespace cusk::detail {

/// y = alpha A x + beta y.
template <class K>
struct StoreProduct {
  using Value = K;
  using Sum = K;
  K alpha;
  K beta;
  K* y;

  CUSK_HOST_DEVICE void operator()(int64_t row, K sum) const {
    // At zero y is not read, so that a stale NaN cannot leak through.
    y[row] = beta == K{} ? alpha * sum : alpha * sum + beta * y[row];
  }
};

template <class T>
StoreProduct<Kernel<T>> store_into(const Array<T>& y, const SparseMatmulOptions<T>& options) {
  note_frozen_scalar(&options.alpha.value, sizeof(T));
  note_frozen_scalar(&options.beta.value, sizeof(T));
  return {to_kernel(options.alpha.value), to_kernel(options.beta.value), pointer(y)};
}

/// r = b - A x.
template <class K>
struct StoreResidual {
  using Value = K;
  using Sum = Doubled<K>;
  const K* b;
  K* r;

  CUSK_HOST_DEVICE void operator()(int64_t row, Sum sum) const {
    r[row] = rounded_difference(b[row], sum);
  }
};

}  // namespace cusk::detail
