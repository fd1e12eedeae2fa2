#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include <cusk/core/stream.hpp>

#include "graph/recorder.hpp"

namespace cusk::detail {

/// What the handles to one stream share.
class StreamState {
 public:
  enum class Origin { device_default, created, borrowed };

  /// Creates a stream, unless it is borrowed or `given`.
  StreamState(Device device, Origin origin, NativeStream given = nullptr);
  ~StreamState();
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;

  static StreamState& of(const Stream& stream) { return *stream.state_; }

  Device device() const { return device_; }
  bool is_borrowed() const { return origin_ == Origin::borrowed; }
  NativeStream native() const { return native_; }

  /// Not null while this is a lane of a recording.
  Recorder* recorder() const { return recorder_; }
  void set_recorder(Recorder* recorder) { recorder_ = recorder; }

  void enter_scope();
  void leave_scope() noexcept;

  /// Holds later work on `waiter` until all that cusk has submitted here is complete. Returns
  /// whether some thread still has this as its current stream, and so may submit more.
  bool hand_over_to(const StreamState& waiter);

 private:
  Device device_;
  Origin origin_;
  bool owns_native_;
  NativeStream native_;
  NativeEvent handover_;
  std::atomic<Recorder*> recorder_ = nullptr;
  std::mutex mutex_;
  int scopes_ = 0;
};

}  // namespace cusk::detail
