// The CUDA back end's entry points in a build without it.

#include <cusk/core/error.hpp>
#include <cusk/internal/home_gpu.hpp>
#include <cusk/internal/trace.hpp>

#include "runtime/backend.hpp"

namespace cusk::detail {

const GpuCensus& gpu_census() {
  static const auto* const census = new GpuCensus{
      0, "this cusk was built without CUDA; install the CUDA 13 toolkit and build it again"};
  return *census;
}

Backend& gpu_backend(Device /*device*/) { throw DeviceError(why_no_gpu()); }

void set_home_gpu(Device /*device*/) {}

int current_gpu() { throw DeviceError(why_no_gpu()); }

int gpu_of(NativeStream /*stream*/) { throw DeviceError(why_no_gpu()); }

std::optional<int> gpu_holding(const void* /*pointer*/) { return std::nullopt; }

std::string why_kernels_cannot_run(Device /*device*/) { return why_no_gpu(); }

Phase::Phase(const char* /*name*/) {}

Phase::~Phase() = default;

}  // namespace cusk::detail
