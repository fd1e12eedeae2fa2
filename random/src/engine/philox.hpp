#pragma once

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3",
// 2011), and the layout of its counter. docs/random.md promises both to users.

#include <cusk/internal/portable.hpp>
#include <cusk/random/state.hpp>

namespace cusk::detail::draws {

struct Block {
  uint64_t first;
  uint64_t second;
};

// The counter's third word. It keeps apart the uses that one position has.
inline constexpr uint32_t word_lane = 0;
inline constexpr uint32_t normal_lane = 1;
inline constexpr uint32_t first_private_lane = 2;
inline constexpr uint32_t spawn_lane = UINT32_MAX;

class Philox {
 public:
  explicit Philox(const random::State& state)
      : seed_(state.seed), stream_(static_cast<uint32_t>(state.stream)) {}

  CUSK_HOST_DEVICE Block operator()(uint64_t number, uint32_t lane) const {
    uint32_t counter[] = {low(number), high(number), lane, stream_};
    uint32_t key[] = {low(seed_), high(seed_)};
    CUSK_UNROLL
    for (int round = 0; round < 10; ++round) {
      const uint64_t left = uint64_t{0xD2511F53} * counter[0];
      const uint64_t right = uint64_t{0xCD9E8D57} * counter[2];
      counter[0] = high(right) ^ counter[1] ^ key[0];
      counter[1] = low(right);
      counter[2] = high(left) ^ counter[3] ^ key[1];
      counter[3] = low(left);
      key[0] += 0x9E3779B9;
      key[1] += 0xBB67AE85;
    }
    return {counter[0] | uint64_t{counter[1]} << 32, counter[2] | uint64_t{counter[3]} << 32};
  }

  CUSK_HOST_DEVICE uint64_t word(uint64_t position) const {
    const Block block = (*this)(position / 2, word_lane);
    return position % 2 == 0 ? block.first : block.second;
  }

 private:
  CUSK_HOST_DEVICE static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }
  CUSK_HOST_DEVICE static uint32_t high(uint64_t word) { return low(word >> 32); }

  uint64_t seed_;
  uint32_t stream_;
};

/// The blocks that belong to one position alone, so that a rejection shifts no other draw.
class PrivateBlocks {
 public:
  CUSK_HOST_DEVICE PrivateBlocks(Philox philox, uint64_t position)
      : philox_(philox), position_(position) {}
  CUSK_HOST_DEVICE Block next() { return philox_(position_, lane_++); }

 private:
  Philox philox_;
  uint64_t position_;
  uint32_t lane_ = first_private_lane;
};

/// Throws OverflowError at the end of the stream.
uint64_t position_after(const random::State& state, uint64_t draws);

/// Throws while a Graph is recorded.
void require_fresh_numbers();

}  // namespace cusk::detail::draws
