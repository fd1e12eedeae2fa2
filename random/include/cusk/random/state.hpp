#pragma once

#include <cstdint>

namespace cusk::random {

/// All that a Generator remembers. Save it to resume a run, on any device.
struct State {
  std::uint64_t seed = 0;
  std::uint64_t stream = 0;    ///< Below 2^32. Each gives a seed another sequence.
  std::uint64_t position = 0;  ///< The number of the next draw.
  std::uint64_t spawned = 0;   ///< The children made so far.

  friend bool operator==(const State&, const State&) = default;
};

}  // namespace cusk::random
