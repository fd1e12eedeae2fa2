#pragma once

#include <cusk/internal/csr_indices.hpp>

namespace cusk::detail::csr {

/// Each row of two contiguous tables pairs all its row indices with all its column indices, in
/// row-major order. Without columns they are all zero. Indices are in range, or negative to skip.
struct Pairs {
  UntypedArray rows;
  UntypedArray columns{};
  int64_t rows_each = 1;
  int64_t columns_each = 1;

  int64_t count() const { return checked_size({rows.size(), columns_each}, int64); }
};

/// The pairs of entry e are order[starts[e]] up to order[starts[e + 1]], in their given order.
struct Compressed {
  Pattern pattern;
  UntypedArray order;
  UntypedArray starts;

  /// The matrix whose entries are the sums of their pairs' values.
  Matrix with(const UntypedArray& values) const;
};

/// Waits.
Compressed compress(const Shape& shape, const Pairs& pairs, DType index_type);

/// Checks the indices first.
Compressed compress(const Triplets& a);

}  // namespace cusk::detail::csr
