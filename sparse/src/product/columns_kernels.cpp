#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/products.hpp>
#include <cusk/internal/reduce_ranges.hpp>

#include "product/store_row.hpp"

namespace cusk::detail {
namespace {

// An item for each element of Y. Neighbours share their row of A, and read one row of X together.
template <class K, class Index>
struct MultiplyColumns {
  CsrView<K, Index> a;
  const K* x;
  int64_t columns;
  StoreProduct<K> y;
  int64_t row_step, column_step;

  CUSK_HOST_DEVICE Span span(int64_t item) const {
    return {a.indptr[item / columns], a.indptr[item / columns + 1]};
  }
  CUSK_HOST_DEVICE K term(int64_t item, int64_t k) const {
    return a.data[k] * x[a.indices[k] * columns + item % columns];
  }
  CUSK_HOST_DEVICE void store(int64_t item, K sum) const {
    y(item / columns * row_step + item % columns * column_step, sum);
  }
};

}  // namespace

template <class T, class Index>
void multiply_columns(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<T>& y,
                      const MatmulOptions<T>& options) {
  reduce_ranges(
      a.device(), y.size(),
      MultiplyColumns<Kernel<T>, Index>{view_of(a), pointer(x), y.shape(1), store_into(y, options),
                                        y.strides()[0], y.strides()[1]});
}

#define CUSK_INSTANTIATE(T, Index)                                                    \
  template void multiply_columns(const sparse::Csr<T, Index>&, const Array<const T>&, \
                                 const Array<T>&, const MatmulOptions<T>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
