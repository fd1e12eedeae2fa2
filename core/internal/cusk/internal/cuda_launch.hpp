#pragma once

// Only a CUDA build defines this.

#include <cstddef>

#include <cuda_runtime_api.h>

#include <cusk/core/device.hpp>

namespace cusk::detail {

struct KernelLaunch {
  const void* kernel;  ///< A __global__ function or a cudaKernel_t.
  dim3 grid, block;
  std::size_t shared_bytes;
  void** arguments;

  /// May start while the kernel before it drains. It must then call await_previous_kernel().
  bool overlaps = false;
};

/// Submits a kernel to the device's current stream, or adds it to the graph being recorded.
cudaError_t submit_kernel(Device device, const KernelLaunch& launch);

}  // namespace cusk::detail
