#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include <cusk/core/memory.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/host_access.hpp>
#include <cusk/internal/launch.hpp>

#include "graph/recorder.hpp"

namespace cusk::detail {

template <class Key>
struct SortJob {
  using Value = std::make_signed_t<Key>;
  Key* keys;
  Key* spare_keys;
  Value* values;
  Value* spare_values;
  std::int64_t count;
  int bits;
};

/// What core needs from one device. The defaults suit a device that has no queues.
/// Back ends are never destroyed, so that static arrays can outlive main.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo info() const = 0;

  virtual NativeStream create_stream(bool /*blocking*/) { return nullptr; }
  virtual void destroy(NativeStream /*stream*/) noexcept {}
  virtual void synchronize(NativeStream /*stream*/) {}
  virtual void wait(NativeStream /*stream*/, NativeEvent /*event*/) {}

  virtual NativeEvent create_event(bool /*timed*/) { return nullptr; }
  virtual void destroy(NativeEvent /*event*/) noexcept {}
  virtual void record(NativeEvent /*event*/, NativeStream /*stream*/) {}
  virtual void synchronize(NativeEvent /*event*/) {}
  virtual bool done(NativeEvent /*event*/) { return true; }
  virtual double elapsed_ms(NativeEvent /*start*/, NativeEvent /*stop*/) { return 0; }

  virtual std::shared_ptr<Allocator> default_allocator() = 0;
  virtual void add_pool_figures(MemoryStats& /*stats*/) {}
  virtual void trim_pool() {}

  /// Throws DeviceError if this device's kernels cannot reach the address.
  virtual void require_reachable(const void* pointer) = 0;

  // These work on the current stream. `upload` is done with the host's memory when it returns,
  // and `download` waits.
  virtual void clear(void* target, std::size_t bytes) = 0;
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void upload(void* target, const void* host, std::size_t bytes) = 0;
  virtual void download(void* host, const void* source, std::size_t bytes) = 0;
  virtual void launch(const void* kernel, const Grid& grid, void** arguments) = 0;

  /// A download of what the kernel before it has left, on which the host's next step depends.
  virtual void download_result(void* host, const void* source, std::size_t bytes) {
    download(host, source, bytes);
  }

  // Upload and download with a function in place of the host's memory, for one pinned block at
  // most.
  virtual void produce(std::byte* target, std::size_t /*bytes*/, const Producer& producer) {
    producer(target);
  }
  virtual void consume(const std::byte* source, std::size_t /*bytes*/, const Consumer& consumer) {
    consumer(source);
  }

  /// Sorts into the spare arrays, or in place; returns whether the result is in the spare ones.
  virtual bool sort_by_key(const SortJob<std::uint32_t>& job) = 0;
  virtual bool sort_by_key(const SortJob<std::uint64_t>& job) = 0;
  virtual void exclusive_scan(std::int64_t* values, std::int64_t count) = 0;

  /// For work that is to run once, or with a `flag` until that is zero.
  virtual std::unique_ptr<Recorder> new_recorder(const int* flag) = 0;
};

Backend& backend(Device device);
Backend& cpu_backend();

// The CUDA back end's entry points. A CPU-only build has them too, and finds no GPU.

struct GpuCensus {
  int count = 0;
  std::string why_none;
};
const GpuCensus& gpu_census();
Backend& gpu_backend(Device device);
int current_gpu();
int gpu_of(NativeStream stream);

/// The GPU whose memory this is, if the host cannot read it. Never starts the driver.
std::optional<int> gpu_holding(const void* pointer);

/// Why this build's kernels cannot run on a GPU; empty if they can.
std::string why_kernels_cannot_run(Device device);

}  // namespace cusk::detail
