#pragma once

// The planner of passes over arrays: it merges axes, and compares address ranges.

#include <span>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// To compare and not to follow: no stream is ordered.
std::intptr_t first_address(const UntypedArray& array);

/// The elements that a layout reaches, relative to its first: from `low` up to but not `high`.
struct Reach {
  std::int64_t low = 0;
  std::int64_t high = 0;
};
Reach reach_of(const Shape& shape, const Strides& strides);

/// Whether the address ranges intersect. Interleaved views count as overlapping.
bool may_overlap(const UntypedArray& a, const UntypedArray& b);

/// Whether two arrays of one shape are views of the same elements in the same order.
bool same_elements(const UntypedArray& a, const UntypedArray& b);

/// Plans one pass over operands of one shape, with the fewest axes but at least one, and the axis
/// whose `pace` is least last. Returns the pass's shape, and rewrites the strides for it.
Shape plan_traversal(const Shape& shape, const Strides& pace, std::span<Strides> operands);

}  // namespace cusk::detail
