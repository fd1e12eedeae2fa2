#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/home_gpu.hpp>

#include "cuda/cuda_backend.hpp"
#include "runtime/per_device.hpp"

namespace cusk::detail {
namespace {

std::atomic<bool> gpu_in_use = false;

GpuCensus take_census() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  ignore(status);
  if (status == cudaSuccess && count > 0) return {std::min(count, max_gpus), ""};

  int driver = 0;
  ignore(cudaDriverGetVersion(&driver));
  if (driver == 0 || status == cudaErrorStubLibrary) return {0, "no NVIDIA driver is installed"};
  if (status == cudaErrorInsufficientDriver) {
    return {0, fmt::format("the NVIDIA driver supports CUDA {}.{}, and cusk needs CUDA 13 (driver "
                           "580 or later)",
                           driver / 1000, driver % 1000 / 10)};
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return {0, "the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides them all"};
  }
  return {0, fmt::format("CUDA does not start: {}", cudaGetErrorString(status))};
}

}  // namespace

const GpuCensus& gpu_census() {
  static const auto* const census = new GpuCensus(take_census());
  return *census;
}

Backend& gpu_backend(Device device) {
  static PerDevice<CudaBackend> backends;
  return backends.get(device, [device] {
    gpu_in_use = true;
    return new CudaBackend(device);
  });
}

int gpu_of(NativeStream stream) {
  move_new_thread_to_home_gpu();
  int index = 0;
  check(cudaStreamGetDevice(stream, &index), "borrowing a stream");
  return index;
}

std::optional<int> gpu_holding(const void* pointer) {
  if (!gpu_in_use) return std::nullopt;
  move_new_thread_to_home_gpu();
  cudaPointerAttributes attributes{};
  const cudaError_t status = cudaPointerGetAttributes(&attributes, pointer);
  // A forked child has lost its parent's GPU memory, but may still borrow host memory.
  if (status == cudaErrorInitializationError) {
    ignore(status);
    return std::nullopt;
  }
  check(status, "inspecting a pointer");
  return attributes.type == cudaMemoryTypeDevice ? std::optional(attributes.device) : std::nullopt;
}

std::string why_kernels_cannot_run(Device device) {
  try {
    CudaBackend::kernel_architecture(device);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace cusk::detail
