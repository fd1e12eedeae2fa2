#pragma once

// Dot products of many columns with one or two vectors, in one pass and a fixed order. For files
// listed as KERNELS. A `Dots` has
//
//     group, vectors       constants: the columns that a thread takes at once, and 1 or 2
//     count()              the columns, which may be read from the device
//     column(c), vector(v) something that gives elements for [i]
//     store(c, v, sum)     takes column(c)^H vector(v)

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/scalar_math.hpp>
#include <cusk/internal/space.hpp>

namespace cusk::detail {

/// Work memory for up to `columns` columns of `length` elements.
struct DotsScratch {
  DotsScratch(Device device, int64_t length, int columns, Space among = {})
      : grid(plan_grid(device, length, {.threads = 256, .items_per_thread = 32}, 1056)),
        items(length),
        most_columns(columns),
        partial_sums(2 * sizeof(Complex<double>) * columns * grid.blocks, device),
        space(std::move(among)),
        own_sums(empty<double>(space.is_distributed() ? 4 * columns : 0, device)) {}

  Grid grid;
  int64_t items;
  int most_columns;
  Buffer partial_sums;
  Space space;
  Array<double> own_sums;
};

template <class Dots>
struct GroupOfDots {
  using K = std::remove_cvref_t<decltype(std::declval<Dots>().vector(0)[0])>;

  Dots dots;
  int64_t items, chunks, chunk_length;
  Wide<K>* partial_sums;
  Wide<K>* own_sums;  ///< If other ranks' are yet to be added.

  static constexpr int sum_count = Dots::group * Dots::vectors;
  struct Sums {
    Wide<K> at[sum_count]{};
  };

  /// The terms at `start`, `start + step` and so on within a chunk.
  CUSK_HOST_DEVICE Sums add_up(int first_column, int64_t chunk, int start, int step) const {
    const int count = dots.count();
    decltype(dots.column(0)) columns[Dots::group];
    Sums sums;
    // Places past the end repeat the last column, which spares the loop a test.
    CUSK_UNROLL
    for (int c = 0; c < Dots::group; ++c) {
      columns[c] = dots.column(lesser(first_column + c, count - 1));
    }
    const int64_t last = lesser(items, (chunk + 1) * chunk_length);
#ifdef __CUDA_ARCH__
#pragma unroll(Dots::vectors == 1 ? 4 : 1)
#endif
    for (int64_t i = chunk * chunk_length + start; i < last; i += step) {
      CUSK_UNROLL
      for (int c = 0; c < Dots::group; ++c) {
        CUSK_UNROLL
        for (int v = 0; v < Dots::vectors; ++v) {
          Wide<K>& sum = sums.at[c * Dots::vectors + v];
          sum = sum + dot_of<K>(columns[c][i], dots.vector(v)[i]);
        }
      }
    }
    return sums;
  }

  CUSK_HOST_DEVICE void leave(int64_t item, int64_t chunk, Wide<K> sum) const {
    if (is_wanted(item)) partial_sums[item * chunks + chunk] = sum;
  }
  CUSK_HOST_DEVICE bool is_wanted(int64_t item) const {
    return item < int64_t{dots.count()} * Dots::vectors;
  }

  // For reduce_ranges.
  CUSK_HOST_DEVICE Span span(int64_t item) const { return {0, is_wanted(item) ? chunks : 0}; }
  CUSK_HOST_DEVICE Wide<K> term(int64_t item, int64_t chunk) const {
    return partial_sums[item * chunks + chunk];
  }
  CUSK_HOST_DEVICE void store(int64_t item, Wide<K> sum) const {
    if (own_sums == nullptr) return deliver(item, sum);
    own_sums[item] = sum;
  }

  CUSK_HOST_DEVICE void deliver(int64_t item, Wide<K> sum) const {
    const auto place = static_cast<int>(item);
    if (is_wanted(item)) dots.store(place / Dots::vectors, place % Dots::vectors, sum);
  }

  // Once they have been.
  CUSK_HOST_DEVICE void operator()(int64_t item) const { deliver(item, own_sums[item]); }
};

#ifdef __CUDACC__

/// Neighbouring blocks share their chunk, so the vectors come from memory only once.
template <class Dots>
static __global__ void __launch_bounds__(256, 4) dots_kernel(GroupOfDots<Dots> all, int groups) {
  using Sum = Wide<typename GroupOfDots<Dots>::K>;
  constexpr int sum_count = GroupOfDots<Dots>::sum_count;
  __shared__ Sum of_warps[8][sum_count];
  await_previous_kernel();
  const int first_column = static_cast<int>(blockIdx.x % groups) * Dots::group;
  const int64_t chunk = blockIdx.x / groups;
  if (first_column >= all.dots.count()) return;
  const auto sums =
      all.add_up(first_column, chunk, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x));
#pragma unroll
  for (int place = 0; place < sum_count; ++place) {
    const Sum of_warp = sum_over_lanes(sums.at[place], 32);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][place] = of_warp;
  }
  __syncthreads();
  if (threadIdx.x >= sum_count) return;
  Sum sum{};
  for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) sum = sum + of_warps[warp][threadIdx.x];
  all.leave(first_column * Dots::vectors + threadIdx.x, chunk, sum);
}

#endif

template <class Dots>
static void dot_columns(const DotsScratch& scratch, const Dots& dots) {
  using All = GroupOfDots<Dots>;
  const Device device = scratch.partial_sums.device();
  const Grid& grid = scratch.grid;
  using Sum = Wide<typename All::K>;
  const bool is_distributed = scratch.space.is_distributed();
  const All all{dots,
                scratch.items,
                grid.blocks,
                grid.items_per_block,
                pointer_to<Sum>(scratch.partial_sums),
                is_distributed ? reinterpret_cast<Sum*>(scratch.own_sums.data()) : nullptr};
  if (device.is_cpu()) {
    launch_on_cpu(grid.blocks, [=](int64_t chunk) {
      for (int first = 0; first < all.dots.count(); first += Dots::group) {
        const auto group = all.add_up(first, chunk, 0, 1);
        for (int place = 0; place < All::sum_count; ++place) {
          all.leave(first * Dots::vectors + place, chunk, group.at[place]);
        }
      }
    });
  }
#ifdef __CUDACC__
  if (device.is_cuda()) {
    const auto groups = static_cast<int>(divide_up(scratch.most_columns, Dots::group));
    launch(device, dots_kernel<Dots>, {grid.blocks * groups, grid.threads}, all, groups);
  }
#endif
  const int64_t sums = int64_t{scratch.most_columns} * Dots::vectors;
  reduce_ranges(device, sums, all);
  if (!is_distributed) return;
  scratch.space.add_up(scratch.own_sums(slice(is_complex<Sum> ? 2 * sums : sums)));
  for_each(device, sums, all);
}

}  // namespace cusk::detail
