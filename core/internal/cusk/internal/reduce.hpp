#pragma once

// Reductions in a fixed order, for files listed as KERNELS. A sum is any trivially copyable type of
// whole 8-byte words with `+`, whose value-initialized state is the identity.

#include <optional>

#include <cusk/internal/for_each.hpp>
#include <cusk/internal/posted_sum.hpp>
#include <cusk/internal/reduction_scratch.hpp>

namespace cusk::detail {

/// Long blocks, because each one ends by adding up its threads' sums.
inline constexpr Tiling reduction_tiling{.threads = 512, .items_per_thread = 8};

template <class Terms>
using SumOf = decltype(std::declval<Terms&>()(int64_t{}));

#ifdef __CUDACC__

/// Gives the first lane of each group of `lanes` lanes its group's sum. The whole warp must call
/// it.
template <class Sum>
__device__ __forceinline__ Sum sum_over_lanes(Sum sum, int lanes) {
  constexpr int word_count = sizeof(Sum) / 4;
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    uint32_t words[word_count];
    memcpy(words, &sum, sizeof sum);
    CUSK_UNROLL
    for (uint32_t& word : words) word = __shfl_down_sync(~0U, word, distance);
    Sum other;
    memcpy(&other, words, sizeof other);
    sum = sum + other;
  }
  return sum;
}

/// Gives thread 0 the block's sum.
template <class Sum>
__device__ __forceinline__ Sum sum_over_block(Sum sum) {
  __shared__ uint64_t storage[32 * sizeof(Sum) / 8];
  Sum* warp_sums = reinterpret_cast<Sum*>(storage);
  const unsigned warps = blockDim.x / 32;
  sum = sum_over_lanes(sum, 32);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return sum;
  return sum_over_lanes(threadIdx.x < warps ? warp_sums[threadIdx.x] : Sum{}, warps);
}

/// The last block, which starts last, waits for the others' sums and adds them in a fixed order. So
/// one launch does it all.
template <class Terms, class Finish, class Sum>
static __global__ void __launch_bounds__(1024, 1)
    reduce_kernel(int64_t items, Grid grid, Terms terms, Finish finish, PostedSum<Sum>* posts) {
  await_previous_kernel();
  if (!begin_kernel(terms)) return;
  const int64_t first = block_number(grid) * grid.items_per_block;
  const int64_t last = lesser(items, first + grid.items_per_block);
  Sum sum{};
#pragma unroll 1
  for (int64_t i = first + threadIdx.x; i < last; i += blockDim.x) sum = sum + terms(i);
  sum = sum_over_block(sum);
  if (gridDim.x > 1) {
    if (threadIdx.x == 0) posts[block_number(grid)].post(sum);
    if (blockIdx.x != gridDim.x - 1) return;
    const unsigned collectors = gridDim.x <= 32 * posts_in_batch<Sum> ? 32 : blockDim.x;
    if (threadIdx.x >= collectors) return;
    sum = collect_share(posts, collectors);
    if (collectors == 32) {
      sum = sum_over_lanes(sum, 32);
    } else {
      __syncthreads();
      sum = sum_over_block(sum);
    }
  }
  if (threadIdx.x == 0) finish(sum);
}

#endif

/// Adds `terms(i)` for each i below `items`, then calls `finish(sum)` once, on the device.
/// `terms` may write memory that `finish` does not touch. Its begin() must give all threads one
/// answer, and skips `finish` too. Does not wait or allocate.
template <class Terms, class Finish>
static void transform_reduce(const ReductionScratch& scratch, int64_t items, const Terms& terms,
                             const Finish& finish, Tiling tiling = reduction_tiling) {
  using Sum = SumOf<Terms>;
  static_assert(sizeof(Sum) % 8 == 0 && sizeof(Sum) <= ReductionScratch::max_sum_bytes);
  const Grid grid = plan_grid(scratch.device(), items, tiling, scratch.max_blocks());
#ifdef __CUDACC__
  if (scratch.device().is_cuda()) {
    launch(scratch.device(), reduce_kernel<Terms, Finish, Sum>, grid, items, grid, terms, finish,
           static_cast<PostedSum<Sum>*>(scratch.partial_sums()));
    return;
  }
#endif
  auto* partial_sums = static_cast<Sum*>(scratch.partial_sums());
  launch_on_cpu(grid.blocks, [=](int64_t block) {
    Terms own = terms;
    if (!begin_kernel(own)) return;
    const int64_t first = block * grid.items_per_block;
    const int64_t last = lesser(items, first + grid.items_per_block);
    Sum sum{};
    for (int64_t i = first; i < last; ++i) sum = sum + own(i);
    partial_sums[block] = sum;
  });
  launch_on_cpu(1, [=](int64_t /*block*/) {
    Terms own = terms;
    if (!begin_kernel(own)) return;
    Sum sum{};
    for (int64_t block = 0; block < grid.blocks; ++block) sum = sum + partial_sums[block];
    finish(sum);
  });
}

template <class Sum>
struct StoreSum {
  Sum* result;
  CUSK_HOST_DEVICE void operator()(const Sum& sum) const { *result = sum; }
};

/// The sum of `terms(i)` for each i below `items`. Waits.
template <class Terms>
static SumOf<Terms> sum_on_host(const ReductionScratch& scratch, int64_t items,
                                const Terms& terms) {
  using Sum = SumOf<Terms>;
  const Buffer result(sizeof(Sum), scratch.device());
  transform_reduce(scratch, items, terms, StoreSum<Sum>{pointer_to<Sum>(result)});
  return download<Sum>(result);
}

template <class Terms>
static SumOf<Terms> sum_on_host(Device device, int64_t items, const Terms& terms) {
  return sum_on_host(ReductionScratch(device, items), items, terms);
}

/// A sum that keeps the largest, or zero.
template <class Number>
struct Largest {
  Number value = 0;
  friend CUSK_HOST_DEVICE Largest operator+(Largest a, Largest b) {
    return {greater(a.value, b.value)};
  }
};

/// A sum that keeps the smallest position.
struct Earliest {
  int64_t position = INT64_MAX;
  friend CUSK_HOST_DEVICE Earliest operator+(Earliest a, Earliest b) {
    return {lesser(a.position, b.position)};
  }
  CUSK_HOST_DEVICE static Earliest where(bool found, int64_t position) {
    return found ? Earliest{position} : Earliest{};
  }
  std::optional<int64_t> found() const {
    return position == INT64_MAX ? std::nullopt : std::optional(position);
  }
};

template <class Predicate>
struct PositionsWhere {
  Predicate predicate;
  CUSK_HOST_DEVICE Earliest operator()(int64_t i) const { return Earliest::where(predicate(i), i); }
};

/// The first i below `items` for which `predicate(i)` holds. Waits.
template <class Predicate>
static std::optional<int64_t> find_first(Device device, int64_t items, const Predicate& predicate) {
  return sum_on_host(device, items, PositionsWhere<Predicate>{predicate}).found();
}

/// A predicate for find_first.
template <class K>
struct IsNonFinite {
  const K* data;
  CUSK_HOST_DEVICE bool operator()(int64_t k) const { return !is_finite(data[k]); }
};

}  // namespace cusk::detail
