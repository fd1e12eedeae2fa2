#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/loop.hpp>

#include "runtime/backend.hpp"
#include "runtime/recording.hpp"

namespace cusk::detail {
namespace {
thread_local Recording* current_recording = nullptr;
}

Recording::Recording(Device device) : outer_stream_(Stream::current(device)) {
  forbid("starting another recording");
  current_recording = this;
}

Recording::~Recording() { current_recording = nullptr; }

Recording* Recording::active(Device device) {
  const bool here =
      current_recording != nullptr && current_recording->outer_stream_.device() == device;
  return here ? current_recording : nullptr;
}

void Recording::forbid(std::string_view action) {
  if (current_recording != nullptr) {
    throw ValueError(fmt::format("{} cannot be part of recorded work", action));
  }
}

Stream Recording::memory_stream(Device device) {
  const Recording* recording = active(device);
  return recording != nullptr ? recording->outer_stream_ : Stream::current(device);
}

void Recording::keep(const Buffer& buffer) {
  if (std::find(buffers_.begin(), buffers_.end(), buffer) == buffers_.end()) {
    buffers_.push_back(buffer);
  }
}

Loop::Loop(const Buffer& flag, const std::function<void()>& body) {
  Recording recording(flag.device());
  replay_ = backend(flag.device()).record_loop(static_cast<const int*>(flag.data()), body);
  buffers_ = recording.take_buffers();
}

void Loop::run() const {
  Recording::forbid("running a recorded loop");
  // Asking for each address orders the current stream after the buffer's earlier users.
  for (const Buffer& buffer : buffers_) buffer.data();
  replay_();
}

}  // namespace cusk::detail
