#pragma once

// From random bits to the variates that all distributions are built on.

#include "engine/philox.hpp"

namespace cusk::detail::draws {

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first;
  T second;
};

/// In [0, 1), from as many of the top bits as T holds, so that nothing is rounded.
template <class T = double>
CUSK_HOST_DEVICE T unit(uint64_t word) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<uint32_t>(word >> 40)) * 0x1p-24F;
  } else {
    return static_cast<double>(static_cast<int64_t>(word >> 11)) * 0x1p-53;
  }
}

/// In (0, 1), for logarithms.
CUSK_HOST_DEVICE double open_unit(uint64_t word) { return unit(word | uint64_t{1} << 11); }

inline constexpr double two_pi = 6.283185307179586;

/// Box and Muller's transform.
CUSK_HOST_DEVICE Pair<double> normals(Block block) {
  const double radius = std::sqrt(-2 * std::log(open_unit(block.first)));
  const double turns = unit(block.second);
#ifdef __CUDA_ARCH__
  double sine;
  double cosine;
  sincospi(2 * turns, &sine, &cosine);
  return {radius * cosine, radius * sine};
#else
  return {radius * std::cos(two_pi * turns), radius * std::sin(two_pi * turns)};
#endif
}

CUSK_HOST_DEVICE uint64_t high_product(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

/// An unbiased integer below a count (Lemire, "Fast random integer generation in an interval",
/// 2019). A count of zero stands for 2^64.
class Below {
 public:
  Below(Philox philox, uint64_t count)
      : philox_(philox), count_(count), surplus_(count == 0 ? 0 : -count % count) {}

  CUSK_HOST_DEVICE uint64_t operator()(uint64_t word, uint64_t position) const {
    if (count_ == 0) return word;
    PrivateBlocks blocks(philox_, position);
    while (word * count_ < surplus_) word = blocks.next().first;
    return high_product(word, count_);
  }

 private:
  Philox philox_;
  uint64_t count_;
  uint64_t surplus_;
};

}  // namespace cusk::detail::draws
