#pragma once

#include <memory>
#include <mutex>

#include <cusk/internal/cuda_status.hpp>

#include "cuda/pool.hpp"
#include "cuda/staging.hpp"
#include "runtime/backend.hpp"

namespace cusk::detail {

class CudaBackend final : public Backend {
 public:
  /// Creates no CUDA context, so listing the devices is cheap.
  explicit CudaBackend(Device device);

  /// The architecture that the kernels running on `device` were compiled for, such as 90.
  /// Throws if none can run there.
  static int kernel_architecture(Device device);

  DeviceInfo info() const override;

  NativeStream create_stream(bool blocking) override;
  void destroy(NativeStream stream) noexcept override;
  void synchronize(NativeStream stream) override;
  void wait(NativeStream stream, NativeEvent event) override;

  NativeEvent create_event(bool timed) override;
  void destroy(NativeEvent event) noexcept override;
  void record(NativeEvent event, NativeStream stream) override;
  void synchronize(NativeEvent event) override;
  bool done(NativeEvent event) override;
  double elapsed_ms(NativeEvent start, NativeEvent stop) override;

  std::shared_ptr<Allocator> default_allocator() override { return pool(); }
  void add_pool_figures(MemoryStats& stats) override;
  void trim_pool() override { pool()->trim(Stream::current(device_)); }
  void require_reachable(const void* pointer) override;

  void clear(void* target, std::size_t bytes) override;
  void copy(void* target, const void* source, std::size_t bytes) override;
  void upload(void* target, const void* host, std::size_t bytes) override;
  void download(void* host, const void* source, std::size_t bytes) override;
  void download_result(void* host, const void* source, std::size_t bytes) override;
  void launch(const void* kernel, const Grid& grid, void** arguments) override;
  void produce(std::byte* target, std::size_t bytes, const Producer& producer) override;
  void consume(const std::byte* source, std::size_t bytes, const Consumer& consumer) override;

  bool sort_by_key(const SortJob<std::uint32_t>& job) override;
  bool sort_by_key(const SortJob<std::uint64_t>& job) override;
  void exclusive_scan(std::int64_t* values, std::int64_t count) override;

  std::unique_ptr<Recorder> new_recorder(const int* flag) override;

 private:
  cudaStream_t current_stream() const { return Stream::current(device_).native(); }
  std::shared_ptr<Pool> pool();
  bool launches_may_overlap();

  Device device_;
  // No loop nodes in graphs, and no overlapping launches: NVIDIA's tools cannot always follow them.
  bool plain_launches_;
  Staging staging_;
  std::mutex mutex_;
  std::shared_ptr<Pool> pool_;
  std::atomic<int> architecture_ = 0;
};

}  // namespace cusk::detail
