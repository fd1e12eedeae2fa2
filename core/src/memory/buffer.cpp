#include <cusk/core/buffer.hpp>
#include <cusk/core/error.hpp>
#include <cusk/internal/buffer_access.hpp>

#include "graph/recording.hpp"
#include "memory/ledger.hpp"
#include "memory/stream_users.hpp"
#include "runtime/backend.hpp"

namespace cusk {

using detail::Access;
using detail::BufferAccess;
using detail::Recording;

class Buffer::Storage {
 public:
  Storage(Device on, bool is_borrowed) : device(on), borrowed(is_borrowed) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  ~Storage() {
    if (!memory.allocator && !owner) return;
    try {
      const Stream stream = Recording::memory_stream(device);
      use_on(stream, Access::write);
      if (owner) {
        // The owner knows nothing of our streams, and may reuse the memory at once.
        detail::backend(device).synchronize(stream.native());
      } else {
        detail::release(memory, stream);
      }
    } catch (const std::exception&) {
      // The device has failed or CUDA has shut down, and the memory goes with it.
    }
  }

  void use_on(const Stream& stream, Access access) {
    if (device.is_cuda()) users_.add(stream, access);
  }

  const Device device;
  const bool borrowed;
  detail::Allocation memory;
  std::shared_ptr<void> owner;

 private:
  detail::StreamUsers users_;
};

Buffer::Buffer(std::size_t bytes, Device device)
    : storage_(std::make_shared<Storage>(device, false)) {
  if (bytes == 0) return;
  Recording* recording = Recording::active(device);
  if (const auto spare = recording != nullptr ? recording->spare(bytes) : std::nullopt) {
    storage_ = spare->storage_;
    return;
  }
  const Stream stream = Recording::memory_stream(device);
  storage_->memory = detail::acquire(bytes, stream);
  storage_->use_on(stream, Access::write);
  if (recording != nullptr) recording->add_temporary(*this);
}

Buffer Buffer::borrow(void* pointer, std::size_t bytes, Device device) {
  if (bytes > 0) {
    if (pointer == nullptr) throw ValueError("cannot borrow a null pointer");
    detail::backend(device).require_reachable(pointer);
  }
  Buffer buffer;
  buffer.storage_ = std::make_shared<Storage>(device, true);
  buffer.storage_->memory = {pointer, bytes, nullptr};
  return buffer;
}

void* Buffer::data() const { return BufferAccess::use(*this, Access::write); }

std::size_t Buffer::size() const { return storage_ ? storage_->memory.bytes : 0; }

Device Buffer::device() const { return storage_ ? storage_->device : Device::cpu(); }

bool Buffer::is_borrowed() const { return storage_ && storage_->borrowed; }

void* BufferAccess::use(const Buffer& buffer, Access access) {
  if (!buffer.storage_) return nullptr;
  Recording::note_use(buffer, access);
  buffer.storage_->use_on(Recording::memory_stream(buffer.device()), access);
  return buffer.storage_->memory.pointer;
}

const void* BufferAccess::address(const Buffer& buffer) {
  return buffer.storage_ ? buffer.storage_->memory.pointer : nullptr;
}

void BufferAccess::keep_alive(const Buffer& buffer, std::shared_ptr<void> owner) {
  buffer.storage_->owner = std::move(owner);
}

}  // namespace cusk
