#pragma once

// A few lanes of a warp share each matrix of a batch; on the CPU a team is one lane. For files
// listed as KERNELS.

#include <bit>

#include <cusk/internal/for_each.hpp>

namespace cusk::detail::factor {

struct Team {
  int lane = 0;
  int lanes = 1;
  unsigned mask = 1;

  CUSK_HOST_DEVICE bool leads() const { return lane == 0; }

  /// Orders the lanes' reads and writes.
  CUSK_HOST_DEVICE void sync() const {
#ifdef __CUDA_ARCH__
    __syncwarp(mask);
#endif
  }
};

#ifdef __CUDACC__

template <class Functor>
static __global__ void __launch_bounds__(128)
    teams_kernel(int64_t count, int lanes, Functor functor) {
  await_previous_kernel();
  const int64_t item = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / lanes;
  const int lane = static_cast<int>(threadIdx.x) % lanes;
  const unsigned mask = (~0U >> (32 - lanes)) << (threadIdx.x % 32 - lane);
  if (item < count) functor(item, Team{lane, lanes, mask});
}

#endif

/// Calls `functor(item, team)` in each lane. Its kernel may use all of a thread's registers.
template <class Functor>
static void for_each_team([[maybe_unused]] Device device, int64_t count, int width,
                          const Functor& functor) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (device.is_cuda()) {
    const auto lanes = static_cast<int>(std::bit_ceil<unsigned>(lesser(width, 32)));
    return launch(device, teams_kernel<Functor>, {divide_up(count * lanes, 128), 128}, count, lanes,
                  functor);
  }
#endif
  const int64_t per_block = divide_up(256, int64_t{width} * width);
  launch_on_cpu(divide_up(count, per_block), [=](int64_t block) {
    const int64_t last = lesser(count, (block + 1) * per_block);
    for (int64_t item = block * per_block; item < last; ++item) functor(item, Team{});
  });
}

}  // namespace cusk::detail::factor
