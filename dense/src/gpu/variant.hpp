#pragma once

// How a pass is spread over a GPU. Pure functions of the pass.

#include <cstdint>

#include "expression/pass.hpp"

namespace cusk::detail::dense {

inline constexpr int pass_threads = 256;

/// What a kernel is compiled for, beside the instructions and the number of axes.
struct Variant {
  int width = 1;  ///< Neighbouring elements that a thread moves at once.
  int depth = 1;  ///< Packs that it loads before it computes.
};

Variant choose_variant(const Pass& pass);

/// An operand's stride along the axis of the packs. At zero, a pack's lanes share one element.
int64_t lane_stride(const Pass& pass, const Stepped& operand);

/// The end of the kernel's Arguments, and the size of its launch.
struct Spread {
  int64_t along = 1;
  int64_t outputs = 1;
  int64_t steps = 0;
  int64_t splits = 1;
  int64_t steps_per_split = 0;
  int64_t blocks = 1;
};

Spread spread_of(const Pass& pass, Variant variant);

/// For the launch that merges the splits of `first`.
Spread merging_spread(const Pass& pass, Variant variant, const Spread& first);

}  // namespace cusk::detail::dense
