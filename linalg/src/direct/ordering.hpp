#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "direct/columns.hpp"

namespace cusk::detail::direct {

struct Ordering {
  std::vector<int> places;  ///< Of each column.

  /// The rows follow the columns, and pivots stay on the diagonal where they can.
  bool is_symmetric = false;

  /// Of L and U: exact if the pivots do stay there, and otherwise a bound.
  std::int64_t entries = 0;
};

/// A pattern that is symmetric but for noise is ordered by AMD, and any other by COLAMD unless that
/// fills far more. `sizes` are the entries' magnitudes, and `is_weak` marks the diagonal entries
/// that are too small for a pivot. `unmatched_are_noise` judges the entries without a mirror image,
/// if there are any.
Ordering order(const Columns& a, std::span<const double> sizes, const std::vector<bool>& is_weak,
               const std::function<bool()>& unmatched_are_noise, std::int64_t most_entries);

/// By COLAMD, for partial pivoting.
Ordering order_for_pivoting(const Columns& a);

/// A column that leaves the matrix singular, whatever its values.
std::optional<int> find_unmatched_column(const Columns& a);

}  // namespace cusk::detail::direct
