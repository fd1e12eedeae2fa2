#include <chrono>

#include <cusk/core/stream.hpp>
#include <cusk/internal/operands.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"

namespace cusk {

struct detail::EventState {
  explicit EventState(Device on) : device(on), native(backend(on).create_event(true)) {}
  ~EventState() { backend(device).destroy(native); }
  EventState(const EventState&) = delete;
  EventState& operator=(const EventState&) = delete;

  Device device;
  NativeEvent native;
  std::chrono::steady_clock::time_point host_time = std::chrono::steady_clock::now();
};

Event Event::record(const Stream& stream) {
  detail::Recording::forbid("recording an event");
  auto state = std::make_shared<detail::EventState>(stream.device());
  detail::backend(stream.device()).record(state->native, stream.native());
  return Event(std::move(state));
}

Device Event::device() const { return state_->device; }

NativeEvent Event::native() const { return state_->native; }

bool Event::done() const { return detail::backend(device()).done(native()); }

void Event::synchronize() const {
  detail::Recording::forbid("waiting for an event");
  detail::backend(device()).synchronize(native());
}

double Event::elapsed_ms_since(const Event& start) const {
  detail::require_same_device("the event", device(), "its start", start.device());
  if (device().is_cpu()) {
    const auto elapsed = state_->host_time - start.state_->host_time;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }
  start.synchronize();
  synchronize();
  return detail::backend(device()).elapsed_ms(start.native(), native());
}

}  // namespace cusk
