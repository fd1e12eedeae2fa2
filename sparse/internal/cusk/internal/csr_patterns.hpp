#pragma once

// New patterns from old ones. All work is shared out by entries, so a long row holds nothing up.

#include <string_view>

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail::csr {

/// These two do not wait; the others do.
Traced transposed(const Pattern& a);
Traced scalar_pattern(const Blocks& a);

/// The entries whose mark is 1. `marks` comes from new_counts.
Traced marked_entries(const Pattern& a, const UntypedArray& marks);

/// `rows` are in range.
Traced chosen_rows(const Pattern& a, const UntypedArray& rows);

/// With each entry's position in both, or -1.
struct Union {
  Pattern pattern;
  UntypedArray in_a, in_b;
};

Union unite(const Pattern& a, const Pattern& b);

/// The pattern of A + A^T. Throws ShapeError unless A is square.
Pattern undirected(const Pattern& a, std::string_view needed_by);

/// Entry (i, j) is the square A's (order[i], order[j]). `order` is a permutation.
Traced permuted(const Pattern& a, const UntypedArray& order);

}  // namespace cusk::detail::csr
