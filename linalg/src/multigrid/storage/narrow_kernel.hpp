#pragma once

// The kernel for passes over narrow values. For files listed as KERNELS.

#include <cusk/internal/reduce.hpp>

#include "multigrid/storage/pass_rows.hpp"

namespace cusk::detail::amg {

#ifdef __CUDACC__

// Starts to bring all but its last few bytes into the L2 cache.
template <class Item>
__device__ __forceinline__ void prefetch([[maybe_unused]] const Item* first,
                                         [[maybe_unused]] const Item* last) {
#if __CUDA_ARCH__ >= 900
  const uintptr_t start = reinterpret_cast<uintptr_t>(first) / 16 * 16;
  const auto bytes = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(last) - start) / 16 * 16;
  if (bytes == 0) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start), "r"(bytes));
#endif
}

// A row's loads wait for its slice's header, and then for its slots.
__device__ __forceinline__ void prefetch_rows(const ByTeams<float, HalvesView<4>, true>& work,
                                              uint32_t first, uint32_t last) {
  const auto prefetch_part = [&](const float* vector) {
    if (vector != nullptr) prefetch(vector + first, vector + last);
  };
  prefetch_part(work.outcome.m);
  prefetch_part(work.outcome.b);
  prefetch_part(work.outcome.x);
  const SlicedPatternView& pattern = work.a.pattern;
  const SliceHeader head = pattern.headers[first / slice_rows];
  const SliceHeader tail = pattern.headers[(last - 1) / slice_rows];
  const int64_t start = head.first_slot;
  const int64_t end = int64_t{tail.first_slot} + tail.width;
  prefetch(pattern.slots + start, pattern.slots + end);
  // Rows with deltas read x at scattered places, and this would only get in their way.
  if (head.first_delta == tail.first_delta) {
    prefetch(work.a.halves + start * slice_rows, work.a.halves + end * slice_rows);
  }
}

// A relaxation that also writes each slice's part of b^T out, for Pass::dots. A warp has one slice.
struct WithDots : ByTeams<float, HalvesView<4>, true> {
  double* dots;

  __device__ void operator()(int64_t i, const Lanes& lanes) const {
    const auto row = static_cast<uint32_t>(i);
    const auto own = outcome.load<true>(row);
    const float sum = a.row_times(row, outcome.x);
    const float value = lanes.is_spare ? 0 : outcome.store<true>(row, sum, own);
    const double dot = sum_over_lanes(double{own.b} * value, slice_rows);
    if (threadIdx.x % slice_rows == 0) dots[row / slice_rows] = dot;
  }
};

// for_each_row in few registers: with so few bytes a row, only a full multiprocessor keeps enough
// loads in flight.
template <class Work>
static __global__ void __maxnreg__(32)
    narrow_kernel(uint32_t rows, int shift, Grid grid, Work work) {
  await_previous_kernel();
  work.begin();
  const int count = 1 << shift;
  const auto rows_in_block = static_cast<uint32_t>(grid.items_per_block >> shift);
  const uint32_t first = block_number(grid) * rows_in_block;
  const uint32_t last = min(rows, first + rows_in_block);
  if constexpr (requires { prefetch_rows(work, first, last); }) {
    if (threadIdx.x == 0) prefetch_rows(work, first, last);
  }
  const uint32_t in_warp = (threadIdx.x % 32) >> shift;
#pragma unroll 1
  for (uint32_t row = first + (threadIdx.x >> shift); row - in_warp < last;
       row += blockDim.x >> shift) {
    work(min(row, last - 1),
         Lanes{static_cast<int>(threadIdx.x) & (count - 1), count, row >= last});
  }
}

template <class Work>
static void launch_narrow(const RowTeams& teams, const Work& work, Tiling tiling) {
  const Grid grid = plan_grid(teams.device, teams.items(), tiling, INT32_MAX);
  launch(teams.device, narrow_kernel<Work>, grid, teams.rows, teams.shift, grid, work);
}

#endif

template <class Work>
static void for_each_narrow_row(const RowTeams& teams, const Work& work, Tiling tiling) {
#ifdef __CUDACC__
  if (teams.device.is_cuda()) return launch_narrow(teams, work, tiling);
#endif
  for_each_row(teams, work, tiling);
}

}  // namespace cusk::detail::amg
