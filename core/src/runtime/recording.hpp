#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include <cusk/core/buffer.hpp>
#include <cusk/core/stream.hpp>

namespace cusk::detail {

/// While it lives, this thread's work on one device is recorded instead of run.
class Recording {
 public:
  explicit Recording(Device device);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// This thread's recording on `device`, or null.
  static Recording* active(Device device);

  /// Throws ValueError during a recording: `action` would happen once, not at each replay.
  static void forbid(std::string_view action);

  /// Where memory is allocated, ordered and freed. That is never part of a recording.
  static Stream memory_stream(Device device);

  void keep(const Buffer& buffer);
  std::vector<Buffer> take_buffers() { return std::move(buffers_); }

  /// The CPU's launches; a GPU's are captured by CUDA.
  std::vector<std::function<void()>>& cpu_steps() { return cpu_steps_; }

 private:
  Stream outer_stream_;
  std::vector<Buffer> buffers_;
  std::vector<std::function<void()>> cpu_steps_;
};

}  // namespace cusk::detail
