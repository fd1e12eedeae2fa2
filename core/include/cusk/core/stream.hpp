#pragma once

#include <memory>

#include <cusk/core/device.hpp>

struct CUstream_st;
struct CUevent_st;

namespace cusk {

namespace detail {
class StreamState;
struct EventState;
}  // namespace detail

/// The same types as cudaStream_t and cudaEvent_t, without a CUDA header.
using NativeStream = CUstream_st*;
using NativeEvent = CUevent_st*;

class Event;

/// A queue of work on one device, as a shared handle. On the CPU, work is done when its call
/// returns.
///
/// cusk orders its own work: an array used on one stream and then on another needs no event.
class Stream {
 public:
  /// A new stream that runs independently of all others, CUDA's default stream included.
  explicit Stream(Device device = Device::current());

  /// Wraps the caller's stream. cusk submits to it only inside a StreamScope, so it may be
  /// destroyed as soon as the scope ends.
  static Stream borrow(NativeStream stream);

  /// Where this thread's work on `device` goes: the innermost StreamScope for that device, else one
  /// shared stream that stays in order with CUDA's default stream.
  static Stream current(Device device = Device::current());

  Device device() const;

  /// The cudaStream_t; null on the CPU.
  NativeStream native() const;

  /// Waits for all work submitted so far.
  void synchronize() const;

  /// Holds later work on this stream until `event` is complete. Does not wait on the host.
  void wait(const Event& event) const;

  friend bool operator==(const Stream& a, const Stream& b) {
    return a.device() == b.device() && a.native() == b.native();
  }

 private:
  friend class detail::StreamState;
  explicit Stream(std::shared_ptr<detail::StreamState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::StreamState> state_;
};

/// Makes a stream this thread's current one for the stream's device while it lives.
class StreamScope {
 public:
  explicit StreamScope(Stream stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  friend class Stream;
  Stream stream_;
  const StreamScope* outer_;
};

/// A point in a stream, as a shared handle.
class Event {
 public:
  /// Marks the end of the work submitted to `stream` so far.
  static Event record(const Stream& stream = Stream::current());

  Device device() const;

  /// The cudaEvent_t; null on the CPU.
  NativeEvent native() const;

  /// Whether the marked work is complete. Does not wait.
  bool done() const;

  /// Waits until the marked work is complete.
  void synchronize() const;

  /// Milliseconds from `start` to this event, on one device. Waits for both.
  double elapsed_ms_since(const Event& start) const;

 private:
  explicit Event(std::shared_ptr<detail::EventState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::EventState> state_;
};

}  // namespace cusk
