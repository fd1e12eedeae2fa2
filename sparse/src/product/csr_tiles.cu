#include <cusk/internal/reduce.hpp>

#include "product/csr_tiles.hpp"

namespace cusk::detail {
namespace {

// A row with more terms than this for each of its lanes is summed by the whole warp instead.
constexpr int max_terms_per_lane = 32;

template <class Sum>
__device__ __forceinline__ Sum sum_strided(const Sum* terms, int first, int end, int stride) {
  Sum sum{};
  for (int k = first; k < end; k += stride) sum = sum + terms[k];
  return sum;
}

// The block streams its entries in and leaves their products in shared memory. Then groups of
// lanes, as large as the tile's number of rows allows, sum a row each.
template <class Index, class Store>
__global__ void __launch_bounds__(tile_threads) sum_tile(TiledProduct<Index, Store> product) {
  using K = typename Store::Value;
  using Sum = typename Store::Sum;
  constexpr int tile_items = TiledProduct<Index, Store>::tile_items;
  constexpr int items_per_thread = tile_items / tile_threads;
  __shared__ Sum terms[tile_items];
  __shared__ std::uint16_t row_starts[tile_items + 2];
  await_previous_kernel();
  const Tile tile = product.tile(blockIdx.x);
  const int entries = static_cast<int>(tile.end_entry - tile.first_entry);
  const int rows = static_cast<int>(tile.open_row - tile.first_row) + 1;
  const int thread = static_cast<int>(threadIdx.x);

  const Index* indices = product.a.indices + tile.first_entry + thread;
  const K* data = product.a.data + tile.first_entry + thread;
  Index columns[items_per_thread];
  K values[items_per_thread];
  CUSK_UNROLL
  for (int j = 0; j < items_per_thread; ++j) {
    const bool inside = thread + j * tile_threads < entries;
    columns[j] = inside ? load_once(indices + j * tile_threads) : -1;
    values[j] = inside ? load_once(data + j * tile_threads) : K{};
  }
  for (int r = thread; r <= rows; r += tile_threads) {
    const int64_t start =
        r == rows ? tile.end_entry : load_once(product.a.indptr + tile.first_row + r);
    row_starts[r] = static_cast<std::uint16_t>(greater<int64_t>(start - tile.first_entry, 0));
  }
  K factors[items_per_thread];
  CUSK_UNROLL
  for (int j = 0; j < items_per_thread; ++j) {
    factors[j] = columns[j] >= 0 ? product.x[columns[j]] : K{};
  }
  CUSK_UNROLL
  for (int j = 0; j < items_per_thread; ++j) {
    terms[thread + j * tile_threads] = product_as<Sum>(values[j], factors[j]);
  }
  __syncthreads();

  int log_lanes = 0;
  while (log_lanes < 5 && (rows << (log_lanes + 1)) <= tile_threads) ++log_lanes;
  const int lanes = 1 << log_lanes;
  const int lane = thread & (lanes - 1);
  const int warp_lane = thread % 32;
  for (int warp_row = (thread - warp_lane) >> log_lanes; warp_row < rows;
       warp_row += tile_threads >> log_lanes) {
    const int r = warp_row + (warp_lane >> log_lanes);
    const int first = r < rows ? row_starts[r] : 0;
    const int end = r < rows ? row_starts[r + 1] : 0;
    const bool is_long = end - first > max_terms_per_lane * lanes;
    Sum sum = sum_over_lanes(sum_strided(terms, first + lane, is_long ? first : end, lanes), lanes);
    if (r < rows && lane == 0 && !is_long) {
      product.deliver(blockIdx.x, tile, tile.first_row + r, sum);
    }

    for (unsigned left = __ballot_sync(~0U, is_long && lane == 0); left != 0; left &= left - 1) {
      const int long_row = warp_row + ((__ffs(static_cast<int>(left)) - 1) >> log_lanes);
      sum = sum_over_lanes(
          sum_strided(terms, row_starts[long_row] + warp_lane, row_starts[long_row + 1], 32), 32);
      if (warp_lane == 0) product.deliver(blockIdx.x, tile, tile.first_row + long_row, sum);
    }
  }
}

}  // namespace

template <class Index, class Store>
void sum_tiles_on_gpu(Device device, int64_t tiles, const TiledProduct<Index, Store>& product) {
  launch(device, sum_tile<Index, Store>, Grid{tiles, tile_threads}, product);
}

#define CUSK_INSTANTIATE(T, Index)                                                     \
  template void sum_tiles_on_gpu(Device, int64_t,                                      \
                                 const TiledProduct<Index, StoreProduct<Kernel<T>>>&); \
  template void sum_tiles_on_gpu(Device, int64_t,                                      \
                                 const TiledProduct<Index, StoreResidual<Kernel<T>>>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk::detail
