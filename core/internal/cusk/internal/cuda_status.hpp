#pragma once

#include <cuda_runtime_api.h>

#include <cusk/core/device.hpp>

namespace cusk::detail {

/// Throws OutOfMemoryError or DeviceError for a failure while `doing` something.
void check(cudaError_t status, const char* doing);

/// Drops a failure, so that a later check of the caller's does not get the blame for it.
void ignore(cudaError_t status) noexcept;

/// Makes a GPU the thread's current CUDA device, and then restores the one before.
class OnGpu {
 public:
  explicit OnGpu(Device device);
  ~OnGpu();
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;

 private:
  int before_ = 0;
  bool switched_ = false;
};

}  // namespace cusk::detail
