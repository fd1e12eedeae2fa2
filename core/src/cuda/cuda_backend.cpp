#include "cuda/cuda_backend.hpp"

#include <cstdlib>
#include <string_view>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/home_gpu.hpp>

#include "cuda/graph_builder.hpp"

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

void CudaBackend::destroy(NativeStream stream) noexcept {
  move_new_thread_to_home_gpu();
  ignore(cudaStreamDestroy(stream));
}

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

void CudaBackend::destroy(NativeEvent event) noexcept {
  move_new_thread_to_home_gpu();
  ignore(cudaEventDestroy(event));
}

void CudaBackend::record(NativeEvent event, NativeStream stream) {
  const OnGpu on(device_);
  check(cudaEventRecord(event, stream), "recording an event");
}

void CudaBackend::synchronize(NativeEvent event) {
  const OnGpu on(device_);
  check(cudaEventSynchronize(event), "waiting for an event");
}

bool CudaBackend::done(NativeEvent event) {
  const OnGpu on(device_);
  const cudaError_t status = cudaEventQuery(event);
  if (status != cudaErrorNotReady) check(status, "querying an event");
  return status == cudaSuccess;
}

double CudaBackend::elapsed_ms(NativeEvent start, NativeEvent stop) {
  const OnGpu on(device_);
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
  const OnGpu on(device_);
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
  if (bytes == 0) return;
  const OnGpu on(device_);
  GraphBuilder* graph = GraphBuilder::taking_nodes(device_);
  check(graph != nullptr ? graph->add_clear(target, bytes)
                         : cudaMemsetAsync(target, 0, bytes, current_stream()),
        "clearing memory");
}

void CudaBackend::copy(void* target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  const OnGpu on(device_);
  GraphBuilder* graph = GraphBuilder::taking_nodes(device_);
  check(graph != nullptr
            ? graph->add_copy(target, source, bytes)
            : cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, current_stream()),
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
  check(submit_kernel(device_, {.kernel = kernel,
                                .grid = dim3(static_cast<unsigned>(grid.blocks)),
                                .block = dim3(static_cast<unsigned>(grid.threads)),
                                .shared_bytes = grid.shared_bytes,
                                .arguments = arguments,
                                .overlaps = launches_may_overlap()}),
        "launching a kernel");
}

std::unique_ptr<Recorder> CudaBackend::new_recorder(const int* flag) {
  return std::make_unique<GraphBuilder>(device_, flag, !plain_launches_);
}

cudaError_t submit_kernel(Device device, const KernelLaunch& launch) {
  const OnGpu on(device);
  if (GraphBuilder* graph = GraphBuilder::taking_nodes(device)) return graph->add_kernel(launch);
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;

  cudaLaunchConfig_t config{};
  config.gridDim = launch.grid;
  config.blockDim = launch.block;
  config.dynamicSmemBytes = launch.shared_bytes;
  config.stream = Stream::current(device).native();
  config.attrs = &overlap;
  config.numAttrs = launch.overlaps ? 1 : 0;
  return cudaLaunchKernelExC(&config, launch.kernel, launch.arguments);
}

}  // namespace cusk::detail
