#pragma once

// One rank's rows of a matrix. distributed/ makes them, and the solvers take them as an operator.

#include <cusk/internal/halo/border.hpp>
#include <cusk/internal/halo/halo.hpp>
#include <cusk/internal/operator.hpp>

namespace cusk::detail {

/// All of a rank's rows that does not depend on the values.
struct RowLayout {
  /// The ranks' rows and own columns follow one another from zero. Waits.
  RowLayout(const SharedRanks& ranks, std::int64_t first_row, const LocalRows& rows);

  Space space;
  csr::Pattern pattern;
  Halo halo;
  Border border;
  int64_t whole_nnz;

  int64_t own_columns() const { return halo.numbering().own; }
};

struct DistributedRows {
  DistributedRows(std::shared_ptr<const RowLayout> of_rows, UntypedArray given_values)
      : layout(std::move(of_rows)), values(std::move(given_values)) {}

  std::shared_ptr<const RowLayout> layout;
  UntypedArray values;

  /// New values get a new one.
  std::uint64_t stamp = new_stamp();

  static std::uint64_t new_stamp();
  csr::Matrix entries() const { return {layout->pattern, values}; }
};

/// Its shape counts this rank's rows and columns. In its entries, the ghosts follow those columns.
SharedMatrix distributed_operator(std::shared_ptr<const DistributedRows> rows);

}  // namespace cusk::detail
