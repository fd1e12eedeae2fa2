#include "graph/recording.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

#include <fmt/core.h>

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/core/error.hpp>
#include <cusk/internal/frozen_scalars.hpp>

#include "runtime/backend.hpp"
#include "runtime/stream_state.hpp"

namespace cusk::detail {
namespace {
thread_local Recording* current_recording = nullptr;
thread_local std::uint32_t current_number = 0;
}  // namespace

std::uint32_t recording_number() noexcept { return current_number; }

void Recorded::replay() const {
  Recording::forbid("replaying other recorded work");
  // Orders the current stream after each buffer's earlier users.
  for (const Use& use : uses) BufferAccess::use(use.buffer, use.access);
  submit();
}

bool Recorded::has_escaped_temporary() const {
  return std::ranges::any_of(uses, [](const Use& use) {
    return use.is_temporary && !BufferAccess::is_last_handle(use.buffer);
  });
}

Recording::Recording(Device device, std::uint32_t number, const Buffer* flag)
    : recorder_(backend(device).new_recorder(
          flag != nullptr ? static_cast<const int*>(BufferAccess::address(*flag)) : nullptr)) {
  recorded_.device = device;
  recorded_.number = number;
  add_lane(Stream::current(device));
  current_recording = this;
  current_number = number;
}

Recording::~Recording() {
  current_recording = nullptr;
  current_number = 0;
  for (const Lane& lane : lanes_) StreamState::of(lane.stand_in).set_recorder(nullptr);
}

Recorded Recording::of(Device device, const std::function<void()>& body, const Buffer* flag) {
  forbid("starting another recording");
  static std::atomic<std::uint32_t> recordings = 0;
  Recording recording(device, ++recordings, flag);
  if (flag != nullptr) BufferAccess::use(*flag, Access::write);
  return recording.record(body);
}

Recorded Recording::again(const Recorded& first, const std::function<void()>& body) {
  return Recording(first.device, first.number, nullptr).record(body);
}

Recorded Recording::record(const std::function<void()>& body) {
  run_on_lanes(body);
  recorded_.submit = recorder_->finish();
  return std::move(recorded_);
}

// Even after a failure, a capture can only end once every lane has rejoined the first.
void Recording::run_on_lanes(const std::function<void()>& body) {
  std::exception_ptr failure;
  try {
    body();
  } catch (...) {
    failure = std::current_exception();
  }
  for (std::size_t lane = 1; lane < lanes_.size(); ++lane) wait(0, lane);
  if (failure) std::rethrow_exception(failure);
}

Recording* Recording::active(Device device) {
  const bool here = current_recording != nullptr && current_recording->recorded_.device == device;
  return here ? current_recording : nullptr;
}

void Recording::forbid(std::string_view action) {
  if (current_recording != nullptr) {
    throw ValueError(fmt::format("{} cannot be part of recorded work", action));
  }
}

Stream Recording::memory_stream(Device device) {
  const Recording* recording = active(device);
  return recording != nullptr ? recording->lanes_[0].given : Stream::current(device);
}

const Stream& Recording::lane_for(const Stream& stream) {
  const StreamState* state = &StreamState::of(stream);
  for (const Lane& lane : lanes_) {
    if (state == &StreamState::of(lane.given) || state == &StreamState::of(lane.stand_in)) {
      return lane.stand_in;
    }
  }
  return add_lane(stream);
}

const Stream& Recording::add_lane(const Stream& given) {
  lanes_.push_back({given, Stream(recorded_.device)});
  StreamState& state = StreamState::of(lanes_.back().stand_in);
  recorder_->add_lane(state.native());
  state.set_recorder(recorder_.get());
  return lanes_.back().stand_in;
}

std::size_t Recording::current_lane() {
  const Stream current = Stream::current(recorded_.device);
  const auto is_current = [&](const Lane& lane) {
    return &StreamState::of(lane.stand_in) == &StreamState::of(current);
  };
  return std::find_if(lanes_.begin(), lanes_.end(), is_current) - lanes_.begin();
}

void Recording::wait(std::size_t waiter, std::size_t lane) {
  if (waiter == lane) return;
  recorder_->wait(waiter, lane);
  log().note_wait(waiter, lane);
}

Recording::Users& Recording::users_of(const Buffer& buffer) {
  const auto [entry, is_new] =
      users_.try_emplace(BufferAccess::identity(buffer), Users{recorded_.uses.size()});
  if (is_new) recorded_.uses.push_back({buffer});
  return entry->second;
}

void Recording::note_use(const Buffer& buffer, Access access) {
  if (current_recording == nullptr) return;
  Recording& self = *current_recording;
  if (buffer.device() != self.recorded_.device) {
    throw DeviceError(fmt::format("work on {} cannot be part of work recorded for {}",
                                  to_string(buffer.device()), to_string(self.recorded_.device)));
  }
  const std::size_t lane = self.current_lane();
  Users& users = self.users_of(buffer);
  if (access == Access::write) {
    for (const std::size_t other : users.lanes) self.wait(lane, other);
    users = {users.position, lane, {lane}};
    self.recorded_.uses[users.position].access = Access::write;
  } else if (users.lanes.insert(lane).second && users.writer) {
    self.wait(lane, *users.writer);
  }
}

void Recording::note_operand(const Buffer& buffer, const void* first, Access access) {
  if (current_recording == nullptr || buffer.size() == 0) return;
  Recording& self = *current_recording;
  const std::size_t position = self.users_of(buffer).position;
  if (self.recorded_.uses[position].is_temporary) return;
  if (self.known_operands_.emplace(first, access).second) {
    self.recorded_.operands.emplace_back(first, access);
  }
}

void Recording::note_scalar(std::string_view bytes) {
  if (current_recording != nullptr) current_recording->recorded_.scalars += bytes;
}

void note_frozen_scalar(const void* value, std::size_t bytes) {
  Recording::note_scalar({static_cast<const char*>(value), bytes});
}

std::optional<Buffer> Recording::spare(std::size_t bytes) {
  const std::set<std::size_t> this_lane_alone{current_lane()};
  const auto [first, last] = temporaries_.equal_range(bytes);
  for (auto temporary = first; temporary != last; ++temporary) {
    const Users& users = users_.at(temporary->second);
    const Buffer& buffer = recorded_.uses[users.position].buffer;
    if (BufferAccess::is_last_handle(buffer) && users.lanes == this_lane_alone) return buffer;
  }
  return std::nullopt;
}

void Recording::add_temporary(const Buffer& buffer) {
  const std::size_t position = users_of(buffer).position;
  recorded_.uses[position].is_temporary = true;
  temporaries_.emplace(buffer.size(), BufferAccess::identity(buffer));
}

}  // namespace cusk::detail
