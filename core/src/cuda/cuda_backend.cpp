#include "cuda/cuda_backend.hpp"

#include <cstdlib>
#include <string_view>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

namespace cusk::detail {

CudaBackend::CudaBackend(Device device) : device_(device) {
  const char* setting = std::getenv("CUSK_PLAIN_LAUNCHES");
  plain_launches_ = setting != nullptr && std::string_view(setting) == "1";
}

DeviceInfo CudaBackend::info() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device_.index()), "querying a device");
  return {.device = device_,
          .name = properties.name,
          .memory_bytes = properties.totalGlobalMem,
          .processors = properties.multiProcessorCount,
          .compute_capability = 10 * properties.major + properties.minor};
}

NativeStream CudaBackend::create_stream(bool blocking) {
  const OnGpu on(device_);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, blocking ? cudaStreamDefault : cudaStreamNonBlocking),
        "creating a stream");
  return stream;
}

void CudaBackend::destroy(NativeStream stream) noexcept { ignore(cudaStreamDestroy(stream)); }

void CudaBackend::synchronize(NativeStream stream) {
  const OnGpu on(device_);
  check(cudaStreamSynchronize(stream), "waiting for the device");
}

void CudaBackend::wait(NativeStream stream, NativeEvent event) {
  const OnGpu on(device_);
  check(cudaStreamWaitEvent(stream, event), "ordering two streams");
}

NativeEvent CudaBackend::create_event(bool timed) {
  const OnGpu on(device_);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
        "creating an event");
  return event;
}

void CudaBackend::destroy(NativeEvent event) noexcept { ignore(cudaEventDestroy(event)); }

void CudaBackend::record(NativeEvent event, NativeStream stream) {
  const OnGpu on(device_);
  check(cudaEventRecord(event, stream), "recording an event");
}

void CudaBackend::synchronize(NativeEvent event) {
  check(cudaEventSynchronize(event), "waiting for an event");
}

bool CudaBackend::done(NativeEvent event) {
  const cudaError_t status = cudaEventQuery(event);
  if (status != cudaErrorNotReady) check(status, "querying an event");
  return status == cudaSuccess;
}

double CudaBackend::elapsed_ms(NativeEvent start, NativeEvent stop) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "timing two events");
  return milliseconds;
}

std::shared_ptr<Pool> CudaBackend::pool() {
  const std::lock_guard lock(mutex_);
  if (!pool_) pool_ = std::make_shared<Pool>(device_);
  return pool_;
}

void CudaBackend::add_pool_figures(MemoryStats& stats) {
  stats.pool_bytes = pool()->held_bytes();
  stats.driver_allocations = pool()->growths();
}

void CudaBackend::require_reachable(const void* pointer) {
  const OnGpu on(device_);
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "inspecting a pointer");
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw DeviceError(
        fmt::format("the pointer borrowed for {} is to host memory; use asarray to "
                    "copy it, or borrow it for the CPU",
                    to_string(device_)));
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != device_.index()) {
    throw DeviceError(fmt::format("the pointer borrowed for {} is to memory of cuda:{}",
                                  to_string(device_), attributes.device));
  }
}

void CudaBackend::clear(void* target, std::size_t bytes) {
  const OnGpu on(device_);
  if (bytes > 0) check(cudaMemsetAsync(target, 0, bytes, current_stream()), "clearing memory");
}

void CudaBackend::copy(void* target, const void* source, std::size_t bytes) {
  const OnGpu on(device_);
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, current_stream()),
        "copying memory");
}

void CudaBackend::upload(void* target, const void* host, std::size_t bytes) {
  const OnGpu on(device_);
  staging_.upload(target, host, bytes, current_stream());
}

void CudaBackend::download(void* host, const void* source, std::size_t bytes) {
  const OnGpu on(device_);
  staging_.download(host, source, bytes, current_stream());
}

void CudaBackend::download_result(void* host, const void* source, std::size_t bytes) {
  constexpr std::size_t most_for_kernel = 1 << 16;
  if (bytes > most_for_kernel) return download(host, source, bytes);
  const OnGpu on(device_);
  staging_.download_by_kernel(host, source, bytes, device_);
}

void CudaBackend::produce(std::byte* target, std::size_t bytes, const Producer& producer) {
  const OnGpu on(device_);
  staging_.produce(target, bytes, producer, current_stream());
}

void CudaBackend::consume(const std::byte* source, std::size_t bytes, const Consumer& consumer) {
  const OnGpu on(device_);
  staging_.consume(source, bytes, consumer, current_stream());
}

// Code compiled for older architectures cannot await the kernel before it, even on a newer GPU.
bool CudaBackend::launches_may_overlap() {
  if (architecture_ == 0) architecture_ = kernel_architecture(device_);
  return !plain_launches_ && architecture_ >= 90;
}

void CudaBackend::launch(const void* kernel, const Grid& grid, void** arguments) {
  const OnGpu on(device_);
  // Lets this kernel be scheduled while the one before it drains.
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(static_cast<unsigned>(grid.threads));
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = current_stream();
  config.attrs = &overlap;
  config.numAttrs = launches_may_overlap() ? 1 : 0;
  check(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
}

}  // namespace cusk::detail
