#pragma once

// Random indices, in one dimension. The arguments have been checked.

#include <cstdint>

#include <cusk/random/detail/draws.hpp>

namespace cusk::detail::draws {

using Indices = Array<std::int64_t>;

/// The order that sorts the keys, which it consumes. Stable.
Indices sorting_order(Array<std::uint64_t>& keys, int bits = 64);

Indices random_order(State& state, std::int64_t items, Device device);

/// The first `count` distinct values in a run of integers below `items`. Its work does not grow
/// with `items`. Waits.
Indices first_distinct(State& state, std::int64_t items, std::int64_t count, Device device);

struct WeightSurvey {
  double largest = 0;
  std::int64_t above_zero = 0;
  std::int64_t first_invalid = INT64_MAX;  ///< Negative or not finite.
};

/// Weights are contiguous. Waits.
WeightSurvey survey(const Array<const double>& weights);

/// Waits.
Indices weighted_with_replacement(State& state, const Array<const double>& weights, double largest,
                                  std::int64_t count);

/// The order in which drawing without replacement takes all items.
Indices weighted_order(State& state, const Array<const double>& weights);

/// Contiguous: `items` with contiguous `indices` in place of `axis`, in the given shape.
UntypedArray take(const UntypedArray& items, const Indices& indices, int axis, const Shape& shape);

}  // namespace cusk::detail::draws
