#pragma once

// Few of a rank's entries lie in other ranks' columns. Products take the rest while those ranks'
// values travel, and then add these.

#include <cusk/internal/halo/parts.hpp>

namespace cusk::detail {

/// Where a pattern's entries outside its own columns are. All is int32.
struct Border {
  UntypedArray rows;       ///< Those that have any.
  UntypedArray indptr;     ///< Over those rows.
  UntypedArray positions;  ///< Of the entries in the pattern, rising.
  UntypedArray before;     ///< How many of each such row's lie left of its own columns.
};

/// Waits.
Border find_border(const csr::Pattern& a, int64_t first_column, int64_t own_columns);

/// As int64.
UntypedArray row_lengths(const csr::Pattern& a);

/// The rows of a matrix that reach into other ranks' columns, with just those entries.
struct OffDiagonalBlock {
  UntypedArray rows;
  csr::Matrix entries;
};

// For local numbers, where the ghosts follow `own` columns. Both copy.

/// Its columns count the ghosts.
OffDiagonalBlock ghost_entries(const csr::Matrix& a, const Border& border, int64_t own);
csr::Matrix own_block(const csr::Matrix& a, const Border& border, int64_t own);

/// y += A x, in the block's rows.
void add_product(const OffDiagonalBlock& a, const UntypedArray& x, const UntypedArray& y);

enum class ColumnOrder : std::uint8_t { global, local };

/// Copies something for each entry into that order from the other. Global order is by all ranks'
/// columns, and `border` was found in it.
void reorder(ColumnOrder order, const UntypedArray& indptr, const Border& border,
             const UntypedArray& source, const UntypedArray& target);

}  // namespace cusk::detail
