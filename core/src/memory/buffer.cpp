#include <mutex>
#include <thread>
#include <vector>

#include <cusk/core/buffer.hpp>
#include <cusk/core/error.hpp>

#include "memory/ledger.hpp"
#include "runtime/backend.hpp"
#include "runtime/recording.hpp"
#include "runtime/stream_state.hpp"

namespace cusk {

using detail::Recording;
using detail::StreamState;

class Buffer::Storage {
 public:
  Storage(Device on, bool is_borrowed) : device(on), borrowed(is_borrowed) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  ~Storage() {
    if (!memory.allocator) return;
    try {
      const Stream stream = Recording::memory_stream(device);
      use_on(stream);
      detail::release(memory, stream);
    } catch (const std::exception&) {
      // The device has failed or CUDA has shut down, and the memory goes with it.
    }
  }

  /// Orders `stream` after the other streams that have used the memory, and lists it as a user.
  void use_on(const Stream& stream) {
    if (device.is_cpu()) return;
    const std::lock_guard lock(mutex_);
    const StreamState& waiter = StreamState::of(stream);
    const std::thread::id thread = std::this_thread::get_id();
    std::erase_if(users_, [&](const User& user) {
      StreamState& state = StreamState::of(user.stream);
      if (&state == &waiter) return false;
      // Another thread may hold the address and not have launched yet, so it stays listed.
      const bool may_submit_more = state.hand_over_to(waiter);
      return user.thread == thread || !may_submit_more;
    });
    for (User& user : users_) {
      if (&StreamState::of(user.stream) != &waiter) continue;
      if (user.thread != thread) user.thread = {};
      return;
    }
    users_.push_back({stream, thread});
  }

  const Device device;
  const bool borrowed;
  detail::Allocation memory;

 private:
  struct User {
    Stream stream;
    std::thread::id thread;  // No thread's, if several have used this stream.
  };

  std::mutex mutex_;
  std::vector<User> users_;
};

Buffer::Buffer(std::size_t bytes, Device device)
    : storage_(std::make_shared<Storage>(device, false)) {
  if (bytes == 0) return;
  const Stream stream = Recording::memory_stream(device);
  storage_->memory = detail::acquire(bytes, stream);
  storage_->use_on(stream);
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

void* Buffer::data() const {
  if (!storage_) return nullptr;
  if (Recording* recording = Recording::active(storage_->device)) recording->keep(*this);
  storage_->use_on(Recording::memory_stream(storage_->device));
  return storage_->memory.pointer;
}

std::size_t Buffer::size() const { return storage_ ? storage_->memory.bytes : 0; }

Device Buffer::device() const { return storage_ ? storage_->device : Device::cpu(); }

bool Buffer::is_borrowed() const { return storage_ && storage_->borrowed; }

}  // namespace cusk
