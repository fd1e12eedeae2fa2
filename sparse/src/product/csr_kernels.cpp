#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/products.hpp>

#include "product/csr_tiles.hpp"

namespace cusk::detail {
namespace {

// The last row whose start, counted in rows plus entries, is not past the tile's.
template <class Product>
struct FindFirstRow {
  Product product;
  CUSK_HOST_DEVICE void operator()(int64_t number) const {
    const int64_t target = product.items_before(number);
    int64_t low = 0;
    int64_t high = product.a.rows;
    while (low < high) {
      const int64_t middle = high - (high - low) / 2;
      if (product.a.indptr[middle] + middle <= target) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    product.first_rows[number] = low;
  }
};

// Adds what the earlier tiles left open to a tile's first row, in a fixed order.
template <class Product>
struct FinishFirstRow {
  Product product;
  CUSK_HOST_DEVICE void operator()(int64_t number) const {
    const Tile tile = product.tile(number);
    if (tile.first_row == tile.open_row) return;
    typename Product::Sum sum{};
    int64_t earlier = (product.a.indptr[tile.first_row] + tile.first_row) / Product::tile_items;
    for (; earlier < number; ++earlier) sum = sum + product.open_row_sums[earlier];
    product.store(tile.first_row, sum + product.first_row_sums[number]);
  }
};

template <class Product>
void sum_tile_on_cpu(const Product& product, int64_t number) {
  using Sum = typename Product::Sum;
  const auto& a = product.a;
  const Tile tile = product.tile(number);
  int64_t k = tile.first_entry;
  for (int64_t row = tile.first_row; row <= tile.open_row; ++row) {
    const int64_t end = row == tile.open_row ? tile.end_entry : a.indptr[row + 1];
    Sum sum{};
    for (; k < end; ++k) sum = sum + product_as<Sum>(a.data[k], product.x[a.indices[k]]);
    product.deliver(number, tile, row, sum);
  }
}

template <class T, class Index, class Store>
void multiply_in_tiles(const sparse::Csr<T, Index>& a, const Array<const T>& x,
                       const Store& store) {
  using Product = TiledProduct<Index, Store>;
  using Sum = typename Store::Sum;
  if (a.shape(0) == 0) return;
  const Device device = a.device();
  const int64_t tiles = divide_up(a.shape(0) + a.nnz(), Product::tile_items);
  const Buffer work(sizeof(int64_t) * (tiles + 1) + 2 * sizeof(Sum) * tiles, device);
  auto* first_rows = pointer_to<int64_t>(work);
  auto* sums = reinterpret_cast<Sum*>(first_rows + tiles + 1);
  const Product product{view_of(a), pointer(x), store, first_rows, sums, sums + tiles};

  constexpr Tiling spread_thin{.threads = 64, .items_per_thread = 1};
  for_each(device, tiles + 1, FindFirstRow<Product>{product}, spread_thin);
  if (device.is_cpu()) {
    launch_on_cpu(tiles, [product](int64_t number) { sum_tile_on_cpu(product, number); });
  } else if constexpr (cuda_built) {
    sum_tiles_on_gpu(device, tiles, product);
  }
  for_each(device, tiles, FinishFirstRow<Product>{product}, spread_thin);
}

}  // namespace

template <class T, class Index>
void multiply(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<T>& y,
              const SparseMatmulOptions<T>& options) {
  multiply_in_tiles(a, x, store_into(y, options));
}

template <class T, class Index>
void residual(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<const T>& b,
              const Array<T>& r) {
  multiply_in_tiles(a, x, StoreResidual<Kernel<T>>{pointer(b), pointer(r)});
}

#define CUSK_INSTANTIATE(T, Index)                                                             \
  template void multiply(const sparse::Csr<T, Index>&, const Array<const T>&, const Array<T>&, \
                         const SparseMatmulOptions<T>&);                                       \
  template void residual(const sparse::Csr<T, Index>&, const Array<const T>&,                  \
                         const Array<const T>&, const Array<T>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
