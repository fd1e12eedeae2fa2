#include <random>

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/random/generator.hpp>

#include "engine/philox.hpp"

namespace cusk {

std::uint64_t detail::draws::position_after(const random::State& state, std::uint64_t draws) {
  if (draws > UINT64_MAX - state.position) {
    throw OverflowError(fmt::format("{} draws from position {} would pass the end of the stream",
                                    draws, state.position));
  }
  return state.position + draws;
}

void detail::draws::require_fresh_numbers() {
  forbid_in_recording("a random draw, which every replay would repeat,");
}

namespace random {

Generator::Generator() {
  std::random_device entropy;
  state_.seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  state_.stream = std::uniform_int_distribution<std::uint32_t>()(entropy);
}

Generator Generator::from_state(const State& state) {
  if (state.stream > UINT32_MAX) {
    throw ValueError(fmt::format("stream is {}, but must be below 2^32", state.stream));
  }
  Generator generator(state.seed);
  generator.state_ = state;
  return generator;
}

Generator& Generator::advance(std::uint64_t draws) {
  state_.position = detail::draws::position_after(state_, draws);
  return *this;
}

std::vector<Generator> Generator::spawn(std::int64_t children) {
  constexpr std::int64_t most = std::int64_t{1} << 24;
  if (children < 0 || children > most) {
    throw ValueError(fmt::format("children is {}, but must be from 0 to {}", children, most));
  }
  const detail::draws::Philox philox(state_);
  std::vector<Generator> spawned;
  spawned.reserve(children);
  for (std::int64_t child = 0; child < children; ++child) {
    const auto block = philox(state_.spawned++, detail::draws::spawn_lane);
    spawned.push_back(from_state({.seed = block.first, .stream = block.second & UINT32_MAX}));
  }
  return spawned;
}

}  // namespace random
}  // namespace cusk
