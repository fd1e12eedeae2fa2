#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <cusk/core/device.hpp>
#include <cusk/core/stream.hpp>

namespace cusk {

/// The source of one device's memory. It may be called from several threads at once.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Returns memory, aligned to 16 bytes or more, that work submitted to `stream` from now on may
  /// use. On failure it returns null, or throws std::bad_alloc or OutOfMemoryError.
  virtual void* allocate(std::size_t bytes, const Stream& stream) = 0;

  /// Takes memory back. Work already submitted to `stream` may still be using it.
  virtual void deallocate(void* pointer, std::size_t bytes, const Stream& stream) noexcept = 0;
};

/// The allocator in use. On a GPU the default is a stream-ordered pool of cusk's own.
std::shared_ptr<Allocator> get_allocator(Device device);

/// Replaces the allocator; null restores the default. Memory goes back to the one it came from.
void set_allocator(Device device, std::shared_ptr<Allocator> allocator);

/// Caps the bytes in use, with any allocator; going past it throws OutOfMemoryError.
/// std::nullopt lifts the cap.
void set_memory_limit(Device device, std::optional<std::size_t> bytes);

struct MemoryStats {
  std::size_t bytes_in_use = 0;
  std::size_t peak_bytes = 0;          ///< The most in use since reset_peak_memory.
  std::size_t allocations = 0;         ///< Requests served so far.
  std::size_t pool_bytes = 0;          ///< What the GPU's default pool holds, in use or not.
  std::size_t driver_allocations = 0;  ///< How often that pool had to grow.
};

MemoryStats memory_stats(Device device = Device::current());

void reset_peak_memory(Device device = Device::current());

/// Waits for the current stream and gives the pool's unused memory back to the driver.
void trim_memory(Device device = Device::current());

}  // namespace cusk
