#pragma once

#include <span>
#include <vector>

#include <cusk/core/stream.hpp>
#include <cusk/linalg/hierarchy.hpp>

namespace cusk::detail::amg {

/// Times a set-up's stages with events, so that the host can run ahead of the device.
class StageClock {
 public:
  using Figures = linalg::Hierarchy::Level;

  explicit StageClock(Device device) : start_(Event::record(Stream::current(device))) {}

  /// Gives a stage the time since the last call.
  void charge(std::size_t depth, double Figures::*stage) {
    laps_.push_back({depth, stage, Event::record(Stream::current(start_.device()))});
  }

  /// Waits.
  void add_times_to(std::span<Figures> levels) const {
    const Event* last = &start_;
    for (const Lap& lap : laps_) {
      levels[lap.depth].*lap.stage += lap.end.elapsed_ms_since(*last);
      last = &lap.end;
    }
  }

 private:
  struct Lap {
    std::size_t depth;
    double Figures::*stage;
    Event end;
  };

  Event start_;
  std::vector<Lap> laps_;
};

}  // namespace cusk::detail::amg
