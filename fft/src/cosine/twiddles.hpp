#pragma once

// For files listed as KERNELS.

#include <cusk/internal/for_each.hpp>

#include "arrays/kernel_types.hpp"
#include "arrays/workspace.hpp"

namespace cusk::detail::spectral {

inline constexpr double root_two = 1.4142135623730951;

template <class R>
struct QuarterTurn {
  double step;
  Aligned<R>* table;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const double angle = step * static_cast<double>(k);
    put(table + k, {static_cast<R>(std::cos(angle)), static_cast<R>(std::sin(angle))});
  }
};

/// exp(-i pi k / (2 n)), for k up to n / 2.
template <class R>
static UntypedArray twiddles(int64_t n, Device device) {
  constexpr double quarter_turn = 1.5707963267948966;
  UntypedArray table = allocate(dtype_of<std::complex<R>>(), n / 2 + 1, device);
  for_each(device, table.size(),
           QuarterTurn<R>{-quarter_turn / static_cast<double>(n), to_write<Aligned<R>>(table)});
  return table;
}

}  // namespace cusk::detail::spectral
