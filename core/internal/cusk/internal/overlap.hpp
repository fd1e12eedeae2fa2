#pragma once

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// The elements that a layout reaches, relative to its first: from `low` up to but not `high`.
struct Reach {
  std::int64_t low = 0;
  std::int64_t high = 0;
};
Reach reach_of(const Shape& shape, const Strides& strides);

/// Whether the address ranges intersect. Interleaved views count as overlapping.
bool may_overlap(const UntypedArray& a, const UntypedArray& b);

/// One pass over two arrays of one shape, with the fewest axes, the target's fastest axis last.
struct Traversal {
  Shape shape;
  Strides target_strides;
  Strides source_strides;
};
Traversal plan_traversal(const Shape& shape, const Strides& target, const Strides& source);

}  // namespace cusk::detail
