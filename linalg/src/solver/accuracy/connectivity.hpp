#pragma once

#include <cusk/internal/operator.hpp>

namespace cusk::detail::accuracy {

/// An entry of at least this share of its row's diagonal entry is no weak link.
inline constexpr double firm_link = 1.0 / 64;

struct Connectivity {
  /// A share of the diagonal below which entries link no unknowns that larger entries do not link
  /// too. An unstructured mesh has tiny entries by chance, and those hold nothing by themselves. At
  /// most `firm_link`, and zero if it is not found in a few passes.
  double weakest_link = 0;

  bool is_one_piece = false;  ///< Firm links join all rows that need more than smoothing.
};

/// One round is enough for `is_one_piece`. `longest_row` is zero if it is not known. Waits.
Connectivity connectivity_of(const SparseOperator& a, std::int64_t longest_row,
                             int most_rounds = 6);

}  // namespace cusk::detail::accuracy
