#include <cusk/core/error.hpp>
#include <cusk/core/stream.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"
#include "runtime/per_device.hpp"
#include "runtime/stream_state.hpp"

namespace cusk {

using detail::StreamState;
using Origin = StreamState::Origin;

namespace {
thread_local const StreamScope* innermost_scope = nullptr;
}

StreamState::StreamState(Device device, Origin origin, NativeStream borrowed)
    : device_(device),
      origin_(origin),
      native_(origin == Origin::borrowed
                  ? borrowed
                  : backend(device).create_stream(origin == Origin::device_default)),
      handover_(backend(device).create_event(false)) {}

StreamState::~StreamState() {
  backend(device_).destroy(handover_);
  if (origin_ != Origin::borrowed) backend(device_).destroy(native_);
}

void StreamState::enter_scope() {
  const std::lock_guard lock(mutex_);
  ++scopes_;
}

void StreamState::leave_scope() noexcept {
  const std::lock_guard lock(mutex_);
  --scopes_;
  if (origin_ != Origin::borrowed) return;
  // The owner may now destroy the stream, so this event has to speak for it.
  try {
    backend(device_).record(handover_, native_);
  } catch (const Error&) {
    // The device has failed, and says so again at the next call that can throw.
  }
}

bool StreamState::hand_over_to(const StreamState& waiter) {
  const std::lock_guard lock(mutex_);
  if (origin_ != Origin::borrowed || scopes_ > 0) backend(device_).record(handover_, native_);
  backend(device_).wait(waiter.native_, handover_);
  return origin_ == Origin::device_default || scopes_ > 0;
}

Stream::Stream(Device device) : state_(std::make_shared<StreamState>(device, Origin::created)) {}

Stream Stream::borrow(NativeStream stream) {
  if (gpu_count() == 0) throw DeviceError("cannot borrow a CUDA stream: " + why_no_gpu());
  const Device device = Device::cuda(detail::gpu_of(stream));
  return Stream(std::make_shared<StreamState>(device, Origin::borrowed, stream));
}

Stream Stream::current(Device device) {
  const StreamScope* scope = innermost_scope;
  while (scope != nullptr && scope->stream_.device() != device) scope = scope->outer_;
  static detail::PerDevice<Stream> defaults;
  const auto make_default = [device] {
    return new Stream(std::make_shared<StreamState>(device, Origin::device_default));
  };
  const Stream& stream = scope != nullptr ? scope->stream_ : defaults.get(device, make_default);
  detail::Recording* recording = detail::Recording::active(device);
  return recording != nullptr ? recording->lane_for(stream) : stream;
}

Device Stream::device() const { return state_->device(); }

NativeStream Stream::native() const { return state_->native(); }

void Stream::synchronize() const {
  detail::Recording::forbid("waiting for a stream");
  detail::backend(device()).synchronize(native());
}

void Stream::wait(const Event& event) const {
  detail::Recording::forbid("waiting for an event");
  if (event.device().is_cpu()) return;
  if (device().is_cpu()) {
    event.synchronize();
  } else {
    detail::backend(device()).wait(native(), event.native());
  }
}

StreamScope::StreamScope(Stream stream) : stream_(std::move(stream)), outer_(innermost_scope) {
  StreamState::of(stream_).enter_scope();
  innermost_scope = this;
}

StreamScope::~StreamScope() {
  innermost_scope = outer_;
  StreamState::of(stream_).leave_scope();
}

}  // namespace cusk
