#pragma once

// For files listed as KERNELS, which nvcc compiles where there is CUDA.
//
// Launchers are static: CUDA keeps a template kernel's stub private to its file, so a launcher that
// the linker merged across files could name another file's kernel.

#include <cusk/internal/launch.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// A functor may have `bool begin()`. Each thread calls it on its own copy first, to read scalars
/// from device memory; false skips the kernel.
template <class Functor>
CUSK_HOST_DEVICE bool begin_kernel([[maybe_unused]] Functor& functor) {
  if constexpr (requires { functor.begin(); }) {
    return functor.begin();
  } else {
    return true;
  }
}

#ifdef __CUDACC__

/// Every kernel calls this before it touches memory: a launch may overlap the kernel before it.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

__device__ __forceinline__ unsigned block_number(const Grid& grid) {
  return grid.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

template <class... Parameters>
static void launch(Device device, void (*kernel)(Parameters...), const Grid& grid,
                   std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  launch_on_gpu(device, reinterpret_cast<const void*>(kernel), grid, addresses);
}

template <class Functor>
static __global__ void __launch_bounds__(1024, 1)
    for_each_kernel(int64_t items, Grid grid, Functor functor) {
  await_previous_kernel();
  if (!begin_kernel(functor)) return;
  const int64_t first = block_number(grid) * grid.items_per_block;
  const int64_t last = lesser(items, first + grid.items_per_block);
#pragma unroll 1
  for (int64_t i = first + threadIdx.x; i < last; i += blockDim.x) functor(i);
}

#endif

/// Calls `functor(i)` for each i below `items`, in any order.
template <class Functor>
static void for_each(Device device, int64_t items, const Functor& functor, Tiling tiling = {}) {
  if (items == 0) return;
  const Grid grid = plan_grid(device, items, tiling, INT32_MAX);
#ifdef __CUDACC__
  if (device.is_cuda()) {
    launch(device, for_each_kernel<Functor>, grid, items, grid, functor);
    return;
  }
#endif
  launch_on_cpu(grid.blocks, [=](int64_t block) {
    Functor own = functor;
    if (!begin_kernel(own)) return;
    const int64_t first = block * grid.items_per_block;
    const int64_t last = lesser(items, first + grid.items_per_block);
    for (int64_t i = first; i < last; ++i) own(i);
  });
}

}  // namespace cusk::detail
