#include <atomic>

#include <cusk/core/error.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/legacy_stream.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"
#include "runtime/per_device.hpp"
#include "runtime/stream_state.hpp"

namespace cusk {

using detail::StreamState;
using Origin = StreamState::Origin;

namespace {

thread_local const StreamScope* innermost_scope = nullptr;
std::atomic<bool> legacy_stream_is_default = false;

// CUDA's handles cudaStreamLegacy and cudaStreamPerThread.
NativeStream legacy_handle() { return reinterpret_cast<NativeStream>(1); }
NativeStream per_thread_handle() { return reinterpret_cast<NativeStream>(2); }

}  // namespace

bool detail::default_to_legacy_stream() noexcept { return legacy_stream_is_default = true; }

StreamState::StreamState(Device device, Origin origin, NativeStream given)
    : device_(device),
      origin_(origin),
      owns_native_(origin != Origin::borrowed && given == nullptr),
      native_(owns_native_ ? backend(device).create_stream(origin == Origin::device_default)
                           : given),
      handover_(backend(device).create_event(false)) {}

StreamState::~StreamState() {
  backend(device_).destroy(handover_);
  if (owns_native_) backend(device_).destroy(native_);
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
  // That handle would mean another stream on each thread that later orders work after it.
  if (stream == per_thread_handle()) stream = legacy_handle();
  const Device device = Device::cuda(detail::gpu_of(stream));
  return Stream(std::make_shared<StreamState>(device, Origin::borrowed, stream));
}

Stream Stream::current(Device device) {
  const StreamScope* scope = innermost_scope;
  while (scope != nullptr && scope->stream_.device() != device) scope = scope->outer_;
  // Code that needs the legacy stream may be loaded after cusk's own is in use.
  static detail::PerDevice<Stream> own_streams;
  static detail::PerDevice<Stream> legacy_streams;
  const bool is_legacy = device.is_cuda() && legacy_stream_is_default;
  detail::PerDevice<Stream>& defaults = is_legacy ? legacy_streams : own_streams;
  const auto make_default = [device, is_legacy] {
    return new Stream(std::make_shared<StreamState>(device, Origin::device_default,
                                                    is_legacy ? legacy_handle() : nullptr));
  };
  const Stream& stream = scope != nullptr ? scope->stream_ : defaults.get(device, make_default);
  detail::Recording* recording = detail::Recording::active(device);
  return recording != nullptr ? recording->lane_for(stream) : stream;
}

Device Stream::device() const { return state_->device(); }

NativeStream Stream::native() const {
  // The caller may now submit to the stream, unseen by the launch layer.
  if (detail::Recorder* recorder = state_->recorder()) recorder->capture_streams();
  return state_->native();
}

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
