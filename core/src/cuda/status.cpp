#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/cuda_status.hpp>

namespace cusk::detail {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  ignore(status);
  std::string message = fmt::format("CUDA failed while {}: {} ({})", doing,
                                    cudaGetErrorString(status), cudaGetErrorName(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemoryError(message);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    message += "; build cusk again with this GPU in CMAKE_CUDA_ARCHITECTURES";
  }
  if (status == cudaErrorInitializationError) {
    message += "; if this process was forked after its parent used CUDA, it can only use the CPU";
  }
  throw DeviceError(message);
}

void ignore(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
}

}  // namespace cusk::detail
