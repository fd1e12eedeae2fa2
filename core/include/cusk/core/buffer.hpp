#pragma once

#include <cstddef>
#include <memory>

#include <cusk/core/device.hpp>

namespace cusk {

namespace detail {
struct BufferAccess;
}

/// Untyped memory on one device, as a shared handle.
///
/// A buffer remembers the streams that used it. data() makes the current stream wait for them, and
/// the memory is reused only after their work, so a handle may be dropped while kernels still run.
class Buffer {
 public:
  /// No bytes, on the CPU.
  Buffer() = default;

  /// Uninitialized memory from the device's allocator. Does not wait.
  explicit Buffer(std::size_t bytes, Device device = Device::current());

  /// Wraps the caller's memory, which must outlive all work on it.
  static Buffer borrow(void* pointer, std::size_t bytes, Device device);

  /// The address, for work on the current stream. Ask again after changing streams.
  void* data() const;

  std::size_t size() const;
  Device device() const;
  bool is_borrowed() const;

  /// Whether both are handles to the same buffer.
  friend bool operator==(const Buffer&, const Buffer&) = default;

 private:
  friend struct detail::BufferAccess;
  class Storage;
  std::shared_ptr<Storage> storage_;
};

}  // namespace cusk
