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
  explicit Philox(const random::State& state) : stream_(static_cast<uint32_t>(state.stream)) {
    for (uint32_t round = 0; round < rounds; ++round) {
      keys_[round] = {low(state.seed) + round * 0x9E3779B9, high(state.seed) + round * 0xBB67AE85};
    }
  }

  CUSK_HOST_DEVICE Block operator()(uint64_t number, uint32_t lane) const {
    uint32_t counter[] = {low(number), high(number), lane, stream_};
    CUSK_UNROLL
    for (const Halves& key : keys_) {
      const Halves left = product(0xD2511F53, counter[0]);
      const Halves right = product(0xCD9E8D57, counter[2]);
      counter[0] = right.high ^ counter[1] ^ key.low;
      counter[1] = right.low;
      counter[2] = left.high ^ counter[3] ^ key.high;
      counter[3] = left.low;
    }
    return {counter[0] | uint64_t{counter[1]} << 32, counter[2] | uint64_t{counter[3]} << 32};
  }

  CUSK_HOST_DEVICE uint64_t word(uint64_t position) const {
    const Block block = (*this)(position / 2, word_lane);
    return position % 2 == 0 ? block.first : block.second;
  }

 private:
  static constexpr uint32_t rounds = 10;

  struct Halves {
    uint32_t low;
    uint32_t high;
  };

  CUSK_HOST_DEVICE static Halves product(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
    // nvcc follows a product in 64 bits with an addition of zero.
    return {a * b, __umulhi(a, b)};
#else
    return {a * b, high(uint64_t{a} * b)};
#endif
  }

  CUSK_HOST_DEVICE static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }
  CUSK_HOST_DEVICE static uint32_t high(uint64_t word) { return low(word >> 32); }

  Halves keys_[rounds]{};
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
