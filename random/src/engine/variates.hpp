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

constexpr double inverse_factorial(int n) { return n == 0 ? 1 : inverse_factorial(n - 1) / n; }

template <int n>
inline constexpr double taylor_coefficient = inverse_factorial(n);

/// 1 / n! - square / (n + 2)! + ..., which is exact to rounding for a square of up to (pi / 4)^2.
template <int n>
CUSK_HOST_DEVICE double alternating_series(double square) {
  if constexpr (n >= 15) {
    return taylor_coefficient<n>;
  } else {
    return taylor_coefficient<n> - square * alternating_series<n + 2>(square);
  }
}

/// The cosine and sine of 2 pi unit(word). The top bits name the nearest quarter turn, which spares
/// the reduction and the special cases of a library's functions.
CUSK_HOST_DEVICE Pair<double> on_circle(uint64_t word) {
  const auto quarters = static_cast<uint32_t>((word + (uint64_t{1} << 61)) >> 62);
  const auto rest = static_cast<int64_t>(word >> 11 << 13);
  const double angle = static_cast<double>(rest) * (two_pi * 0x1p-66);
  const double sign = quarters < 2 ? 1.0 : -1.0;
  const double cosine = sign * alternating_series<0>(angle * angle);
  const double sine = sign * angle * alternating_series<1>(angle * angle);
  return quarters % 2 == 0 ? Pair<double>{cosine, sine} : Pair<double>{-sine, cosine};
}

/// Box and Muller's transform.
CUSK_HOST_DEVICE Pair<double> normals(Block block) {
  const double radius = std::sqrt(-2 * std::log(open_unit(block.first)));
  const Pair<double> direction = on_circle(block.second);
  return {radius * direction.first, radius * direction.second};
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
