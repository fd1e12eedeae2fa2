// Lengths, and the frequencies that go with them.

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include <cusk/fft/helpers.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/step.hpp>

#include "arrays/pointwise.hpp"

namespace cusk {

std::int64_t fft::next_fast_len(std::int64_t target, const FastLengthOptions& options) {
  constexpr std::int64_t most = std::int64_t{1} << 60;
  if (target < 0 || target > most) {
    throw ValueError(fmt::format("target is {}, but must be from 0 to 2^60", target));
  }
  if (target == 0) return 0;
  const auto doubled_to_target = [&](std::int64_t odd) {
    const auto factor = static_cast<std::uint64_t>(detail::divide_up(target, odd));
    return odd * static_cast<std::int64_t>(std::bit_ceil(factor));
  };
  std::int64_t best = doubled_to_target(1);
  for (std::int64_t sevens = 1; sevens < (options.real ? 2 : best); sevens *= 7) {
    for (std::int64_t fives = sevens; fives < best; fives *= 5) {
      for (std::int64_t odd = fives; odd < best; odd *= 3) {
        best = std::min(best, doubled_to_target(odd));
      }
    }
  }
  return best;
}

detail::UntypedArray detail::spectral::frequencies(DType dtype, std::int64_t n, double spacing,
                                                   bool non_negative) {
  if (n < 1) throw ValueError(fmt::format("n is {}, but must be one or more", n));
  if (spacing == 0 || !std::isfinite(spacing)) {
    throw ValueError(fmt::format("d is {}, but must be finite and not zero", spacing));
  }
  const Step step(Device::current(), "frequencies");
  UntypedArray out = allocate(dtype, non_negative ? n / 2 + 1 : n, Device::current());
  fill_frequencies(out, n, non_negative ? n : (n + 1) / 2, 1 / (static_cast<double>(n) * spacing));
  return out;
}

}  // namespace cusk
