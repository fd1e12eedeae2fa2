#pragma once

#include <cusk/internal/csr_values.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// A's pattern with its whole diagonal, renumbered so that rows which do not wait for each other
/// are neighbours. SGS takes the order of a colouring. The others keep A's own lower and upper
/// triangles, and so the factors of its natural order.
struct EliminationOrder {
  /// Waits.
  EliminationOrder(const csr::Pattern& a, linalg::Precond kind);

  UntypedArray rows;  ///< A's row for each.
  csr::Traced entries;
  UntypedArray diagonal;  ///< Each row's position in `entries`.
  std::optional<int64_t> first_without_diagonal;
};

}  // namespace cusk::detail
