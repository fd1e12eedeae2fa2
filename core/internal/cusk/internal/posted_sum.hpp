#pragma once

// How a GPU's blocks hand their sums to one of them. For files listed as KERNELS.

#include <cusk/internal/portable.hpp>

#ifdef __CUDACC__

namespace cusk::detail {

/// A place for one sum, which is empty while it is zero. Each word holds half a word of the sum and
/// a mark, so the reader can tell what has arrived. A flag beside the sum would need two fences,
/// which take longer than a small kernel's work.
template <class Sum>
class PostedSum {
 public:
  __device__ __forceinline__ void post(const Sum& sum) {
    uint32_t halves[count];
    memcpy(halves, &sum, sizeof sum);
    CUSK_UNROLL
    for (int n = 0; n < count; n += 2) store_pair(n, mark | halves[n], mark | halves[n + 1]);
  }

  /// Returns whether all of it has arrived.
  __device__ __forceinline__ bool read(Sum& sum) const {
    uint32_t halves[count];
    uint64_t marks = mark;
    CUSK_UNROLL
    for (int n = 0; n < count; n += 2) {
      uint64_t first, second;
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(first), "=l"(second)
                   : "l"(words_ + n)
                   : "memory");
      halves[n] = static_cast<uint32_t>(first);
      halves[n + 1] = static_cast<uint32_t>(second);
      marks &= first & second;
    }
    memcpy(&sum, halves, sizeof sum);
    return marks != 0;
  }

  __device__ __forceinline__ void clear() {
    CUSK_UNROLL
    for (int n = 0; n < count; n += 2) store_pair(n, 0, 0);
  }

 private:
  static constexpr int count = sizeof(Sum) / 4;
  static constexpr uint64_t mark = uint64_t{1} << 32;

  __device__ __forceinline__ void store_pair(int n, uint64_t first, uint64_t second) {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
                 :
                 : "l"(words_ + n), "l"(first), "l"(second)
                 : "memory");
  }

  alignas(16) uint64_t words_[count];
};

/// So many sums are in flight for a thread, in no more registers than a kernel's own work takes.
template <class Sum>
inline constexpr unsigned posts_in_batch = sizeof(Sum) <= 16 ? 2 : 1;

/// Waits for this thread's share of the grid's sums, adds them in order, and empties their places.
/// The first `threads` of one block must call it, in whole warps. It reads up to a batch past the
/// grid's last place.
template <class Sum>
__device__ __forceinline__ Sum collect_share(PostedSum<Sum>* posts, unsigned threads) {
  constexpr unsigned batch = posts_in_batch<Sum>;
  Sum sum{};
  // A warp stays together: once its lanes have drifted apart, its shuffles take a microsecond.
  CUSK_NO_UNROLL
  for (unsigned first = batch * threadIdx.x; first - batch * (threadIdx.x % 32) < gridDim.x;
       first += batch * threads) {
    PostedSum<Sum>* own = posts + min(first, gridDim.x - 1);
    Sum parts[batch];
    CUSK_NO_UNROLL
    for (bool has_all = false; !has_all; has_all = __all_sync(~0U, has_all) != 0) {
      has_all = true;
      CUSK_UNROLL
      for (unsigned n = 0; n < batch; ++n) {
        has_all &= own[n].read(parts[n]) | (first + n >= gridDim.x);
      }
    }
    CUSK_UNROLL
    for (unsigned n = 0; n < batch; ++n) {
      if (first + n < gridDim.x) own[n].clear();
      sum = sum + (first + n < gridDim.x ? parts[n] : Sum{});
    }
  }
  return sum;
}

}  // namespace cusk::detail

#endif
