#include <cusk/internal/for_each.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/internal/products.hpp>

#include "product/store_row.hpp"

namespace cusk::detail {
namespace {

template <class K, class View>
struct MultiplySlicedRow {
  View a;
  const K* x;
  StoreProduct<K> store;
  CUSK_HOST_DEVICE void operator()(int64_t row) const { store(row, a.row_times(row, x)); }
};

template <class T>
void multiply(const SlicedMatrix<T>& a, const Array<const T>& x, const Array<T>& y,
              const SparseMatmulOptions<T>& options) {
  a.visit([&]<class View>(const View& view) {
    for_each(y.device(), y.size(),
             MultiplySlicedRow<Kernel<T>, View>{view, pointer(x), store_into(y, options)},
             a.pattern.tiling);
  });
}

template <class T, class Index>
void multiply(const ColumnPanels<T, Index>& a, const Array<const T>& x, const Array<T>& y,
              SparseMatmulOptions<T> options) {
  for (const sparse::Csr<T, Index>& panel : a.panels) {
    detail::multiply(panel, x, y, options);
    options.beta = T(1);
  }
}

}  // namespace

template <class T>
void multiply(const sparse::Packed<T>& a, const Array<const T>& x, const Array<T>& y,
              const SparseMatmulOptions<T>& options) {
  std::visit([&](const auto& stored) { multiply(stored, x, y, options); }, a.state().storage);
}

#define CUSK_INSTANTIATE(T)                                                                \
  template void multiply(const sparse::Packed<T>&, const Array<const T>&, const Array<T>&, \
                         const SparseMatmulOptions<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
