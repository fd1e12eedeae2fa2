#pragma once

// On a GPU, K. E. Batcher's bitonic network, with one batch of keys in each lane's registers.

#include "spgemm/teams.hpp"

namespace cusk::detail::csr {

#ifdef __CUDACC__

/// Orders each key with the one whose place differs in the bits of `Flip`.
template <int Flip, class Batch>
__device__ __forceinline__ void order_in_lane(Batch& own) {
#pragma unroll
  for (int i = 0; i < slots_in_batch; ++i) {
    if (i > (i ^ Flip)) continue;
    const auto low = min(own.keys[i], own.keys[i ^ Flip]);
    own.keys[i ^ Flip] = max(own.keys[i], own.keys[i ^ Flip]);
    own.keys[i] = low;
  }
}

/// The same where the lanes differ too, in the bits of `lane_flip`.
template <int Flip, class Batch>
__device__ __forceinline__ void order_across_lanes(Batch& own, const Team& team, int lane_flip,
                                                   Batch* shared) {
  const int partner = team.lane ^ lane_flip;
  Batch other;
  if (lane_flip < 32) {
#pragma unroll
    for (int i = 0; i < slots_in_batch; ++i) {
      other.keys[i] = __shfl_xor_sync(~0U, own.keys[i], lane_flip);
    }
  } else {
    shared[team.lane] = own;
    __syncthreads();
    other = shared[partner];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < slots_in_batch; ++i) {
    const auto key = other.keys[i ^ Flip];
    own.keys[i] = team.lane < partner ? min(own.keys[i], key) : max(own.keys[i], key);
  }
}

#endif

/// Puts the keys first, in rising order. On a GPU the team has a lane for each batch.
template <class Index>
CUSK_HOST_DEVICE void sort_table([[maybe_unused]] const Team& team, const Table<Index>& table) {
#ifdef __CUDA_ARCH__
  static_assert(slots_in_batch == 8);
  auto* batches = reinterpret_cast<typename Table<Index>::Batch*>(table.keys);
  auto own = batches[team.lane];
  order_in_lane<1>(own);
  order_in_lane<3>(own);
  order_in_lane<1>(own);
  order_in_lane<7>(own);
  order_in_lane<2>(own);
  order_in_lane<1>(own);
  for (int lanes = 2; lanes <= team.size; lanes *= 2) {
    order_across_lanes<7>(own, team, lanes - 1, batches);
    for (int gap = lanes / 4; gap > 0; gap /= 2) order_across_lanes<0>(own, team, gap, batches);
    order_in_lane<4>(own);
    order_in_lane<2>(own);
    order_in_lane<1>(own);
  }
  batches[team.lane] = own;
  team.sync();
#else
  std::sort(table.keys, std::remove(table.keys, table.keys + table.size(), Table<Index>::vacant));
#endif
}

}  // namespace cusk::detail::csr
