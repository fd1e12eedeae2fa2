#pragma once

// P for the constant: one Jacobi step on the aggregates, along the smoothing links. The other
// entries go to the diagonal, which keeps each row's sum.

#include <optional>

#include "multigrid/coarsening/aggregation.hpp"

namespace cusk::detail::amg {

/// A rounded P has multiples of 1 / weight_steps, with the row sums rounded only once.
inline constexpr int weight_steps = 255;

struct Prolongation {
  Aggregates aggregates;
  std::optional<Array<std::uint8_t>> links;  ///< Without them it is not smoothed.
  float damping = 0.8F;            ///< The share of a row that moves to its neighbours' aggregates.
  std::uint8_t along = smoothing;  ///< The kind of link that it follows.
};

/// Waits.
csr::Pattern prolongator_pattern(const csr::Pattern& a, const Prolongation& how);

struct Filling {
  bool writes_indices;
  bool is_rounded;
  std::optional<UntypedArray> transposed{};  ///< To smooth with A's transpose, given A's row sums.
};

csr::Matrix prolongator(const csr::Matrix& a, const Prolongation& how, const csr::Pattern& pattern,
                        const Filling& filling);

}  // namespace cusk::detail::amg
