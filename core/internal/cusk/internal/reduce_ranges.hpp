#pragma once

// Many sums at once, of any lengths. For files listed as KERNELS.

#include <cusk/internal/reduce.hpp>

namespace cusk::detail {

/// The positions from `first` up to but not `last`.
struct Span {
  int64_t first = 0;
  int64_t last = 0;
};

/// The terms at `start`, `start + step` and so on within the span.
template <class Ranges>
CUSK_HOST_DEVICE auto sum_every(const Ranges& ranges, int64_t item, Span span, int start,
                                int step) {
  int64_t k = span.first + start;
  using Sum = decltype(ranges.term(item, k));
  if (k >= span.last) return Sum{};
  Sum sum = ranges.term(item, k);
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
  for (k += step; k < span.last; k += step) sum = sum + ranges.term(item, k);
  return sum;
}

#ifdef __CUDACC__

inline constexpr int range_threads = 256;

/// A thread takes a short range, its warp a longer one, and its block the longest.
template <class Ranges>
static __global__ void __launch_bounds__(range_threads)
    reduce_ranges_kernel(int64_t items, int items_per_block, Ranges ranges) {
  constexpr int warps = range_threads / 32;
  constexpr int64_t most_for_thread = 48;
  constexpr int64_t most_for_warp = 8192;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int warp = static_cast<int>(threadIdx.x / 32);
  // Few items are dealt out to all the warps.
  const auto item_of = [&](int in_warp, int in_lane) -> int64_t {
    const int slot =
        items_per_block == range_threads ? in_warp * 32 + in_lane : in_lane * warps + in_warp;
    return slot < items_per_block ? int64_t{blockIdx.x} * items_per_block + slot : items;
  };
  await_previous_kernel();
  const int64_t own = item_of(warp, lane);
  const Span span = own < items ? ranges.span(own) : Span{};
  const int64_t length = span.last - span.first;
  if (own < items && length <= most_for_thread) {
    ranges.store(own, sum_every(ranges, own, span, 0, 1));
  }

  for (unsigned left = __ballot_sync(~0U, length > most_for_thread && length <= most_for_warp);
       left != 0; left &= left - 1) {
    const int64_t item = item_of(warp, __ffs(left) - 1);
    const auto sum = sum_over_lanes(sum_every(ranges, item, ranges.span(item), lane, 32), 32);
    if (lane == 0) ranges.store(item, sum);
  }

  __shared__ unsigned longest[warps];
  const unsigned found = __ballot_sync(~0U, length > most_for_warp);
  if (lane == 0) longest[warp] = found;
  if (!__syncthreads_or(found != 0)) return;
  for (int other = 0; other < warps; ++other) {
    for (unsigned left = longest[other]; left != 0; left &= left - 1) {
      const int64_t item = item_of(other, __ffs(left) - 1);
      const auto sum = sum_over_block(
          sum_every(ranges, item, ranges.span(item), static_cast<int>(threadIdx.x), range_threads));
      if (threadIdx.x == 0) ranges.store(item, sum);
      __syncthreads();
    }
  }
}

#endif

/// For each item, adds `ranges.term(item, k)` over `ranges.span(item)` in a fixed order, and calls
/// `ranges.store(item, sum)`. One launch, which neither waits nor allocates.
template <class Ranges>
static void reduce_ranges(Device device, int64_t items, const Ranges& ranges) {
  if (items == 0) return;
#ifdef __CUDACC__
  if (device.is_cuda()) {
    const auto per_block = static_cast<int>(lesser<int64_t>(divide_up(items, 1024), range_threads));
    return launch(device, reduce_ranges_kernel<Ranges>,
                  {divide_up(items, per_block), range_threads}, items, per_block, ranges);
  }
#endif
  const Grid grid = plan_grid(device, items, {}, INT32_MAX);
  launch_on_cpu(grid.blocks, [=](int64_t block) {
    const int64_t last = lesser(items, (block + 1) * grid.items_per_block);
    for (int64_t item = block * grid.items_per_block; item < last; ++item) {
      ranges.store(item, sum_every(ranges, item, ranges.span(item), 0, 1));
    }
  });
}

}  // namespace cusk::detail
