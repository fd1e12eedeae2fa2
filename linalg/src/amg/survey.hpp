#pragma once

#include <cstdint>
#include <optional>

#include <cusk/internal/space.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::amg {

/// What a real square matrix's rows say about multigrid.
struct RowSurvey {
  std::optional<std::int64_t> not_finite, zero_diagonal;  ///< The first such rows.
  std::int64_t longest;
  int least_exponent, largest_exponent;  ///< Of the diagonal entries.
  int coupled_span;  ///< Between those, in the rows that need more than smoothing.

  // The diagonal's signs, in all rows and in those that need more than smoothing.
  bool has_positive, has_negative;
  bool couples_positive, couples_negative;

  // A row's other magnitudes, over its diagonal entry's.
  double largest_coupling, mean_coupling;

  /// Whether some row's diagonal entry dwarfs the rest, as in a penalty or identity row.
  bool has_fixed_rows;

  /// No entry of a coupled row is a smaller share of its diagonal entry, rounding noise aside.
  double weakest_entry;

  /// A checksum of the places of the entries that are far below their diagonal entry.
  std::uint64_t weak_links;

  /// Whether some row adds up against its diagonal entry's sign, as none of a diffusion's does.
  bool has_negative_row_sum;

  bool annihilates_constant;  ///< To rounding.

  /// If not, it may still be symmetric within the tolerance. Never set across ranks.
  bool is_surely_symmetric;
};

/// Waits.
RowSurvey survey_rows(const csr::Matrix& a, const Space& space = {});

}  // namespace cusk::detail::amg
