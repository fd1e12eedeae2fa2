#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <cusk/core/buffer.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/buffer_access.hpp>

#include "graph/recorder.hpp"
#include "graph/step_log.hpp"

namespace cusk::detail {

/// Work that was recorded, with every buffer that it touches or allocates.
struct Recorded {
  struct Use {
    Buffer buffer;
    Access access = Access::read;
    bool is_temporary = false;
  };

  Device device = Device::cpu();
  std::vector<Use> uses;
  std::function<void()> submit;
  StepLog log;
  std::uint32_t number = 0;

  /// The first element of each view of an array from outside the work, in the order of first use.
  using Operand = std::pair<const void*, Access>;
  std::vector<Operand> operands;

  /// The bytes of the numbers that the work keeps by value, in their order.
  std::string scalars;

  /// Whether memory that the work has allocated is still in use outside it.
  bool has_escaped_temporary() const;

  /// Submits the work to the current stream.
  void replay() const;
};

/// While it lives, this thread's work on one device is recorded instead of run.
///
/// Each stream that the work uses is stood in for by a lane: a private non-blocking stream, so that
/// a CUDA capture, if one is needed, forbids nothing to the real ones.
class Recording {
 public:
  /// Records `body`. With a `flag`, a replay repeats it until the int there is zero.
  static Recorded of(Device device, const std::function<void()>& body, const Buffer* flag);

  /// Records the body of `first` once more. Handles that it made then are still its own.
  static Recorded again(const Recorded& first, const std::function<void()>& body);

  /// This thread's recording on `device`, or null.
  static Recording* active(Device device);

  /// Throws ValueError during a recording: `action` would happen once, not at each replay.
  static void forbid(std::string_view action);

  /// Notes a use of `buffer` if this thread is recording, and orders the lanes for it.
  static void note_use(const Buffer& buffer, Access access);

  /// Notes the view of `buffer` that starts at `first`, after note_use.
  static void note_operand(const Buffer& buffer, const void* first, Access access);

  static void note_scalar(std::string_view bytes);

  /// Where memory is allocated, ordered and freed. That is never part of a recording.
  static Stream memory_stream(Device device);

  const Stream& lane_for(const Stream& stream);
  std::size_t current_lane();

  /// A temporary of this size that the current lane has finished with.
  std::optional<Buffer> spare(std::size_t bytes);
  void add_temporary(const Buffer& buffer);

  StepLog& log() { return recorded_.log; }
  Recorder& recorder() { return *recorder_; }

  /// The CPU's launches.
  std::vector<std::function<void()>>& cpu_steps() { return cpu_steps_; }

  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

 private:
  struct Lane {
    Stream given;
    Stream stand_in;
  };
  struct Users {
    std::size_t position = 0;  // Among the recorded uses.
    std::optional<std::size_t> writer{};
    std::set<std::size_t> lanes{};  // The writer, and those that have read since.
  };

  Recording(Device device, std::uint32_t number, const Buffer* flag);
  ~Recording();
  const Stream& add_lane(const Stream& given);
  Recorded record(const std::function<void()>& body);
  void run_on_lanes(const std::function<void()>& body);
  void wait(std::size_t waiter, std::size_t lane);
  Users& users_of(const Buffer& buffer);

  Recorded recorded_;
  std::vector<Lane> lanes_;
  std::unique_ptr<Recorder> recorder_;  // Destroyed before the lanes, whose streams it uses.
  std::unordered_map<const void*, Users> users_;
  std::unordered_multimap<std::size_t, const void*> temporaries_;  // By size.
  std::set<Recorded::Operand> known_operands_;
  std::vector<std::function<void()>> cpu_steps_;
};

}  // namespace cusk::detail
