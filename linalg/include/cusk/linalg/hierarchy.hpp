#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace cusk::linalg {

/// The levels of a multigrid preconditioner. Any other has none.
struct Hierarchy {
  struct Level {
    std::int64_t rows = 0;
    std::int64_t entries = 0;

    // Of the latest set-up or update.
    double smoother_ms = 0;  ///< Packing, and the spectrum's estimate or the dense inverse.
    double aggregation_ms = 0;
    double prolongator_ms = 0;
    double galerkin_ms = 0;

    // The ranks that hold its rows, and the most that one of them sends for it in a cycle.
    std::int64_t ranks = 1;
    std::int64_t messages = 0;
    std::int64_t bytes = 0;

    double setup_ms() const { return smoother_ms + aggregation_ms + prolongator_ms + galerkin_ms; }
  };

  std::vector<Level> levels{};  ///< From the finest.
  bool ends_densely = false;    ///< Otherwise the last level is only smoothed.
  std::int64_t block_size = 1;
  std::size_t plan_bytes = 0;  ///< The device memory that only `update` needs.

  /// All levels' entries over the finest's.
  double operator_complexity() const;
};

/// A table.
std::string to_string(const Hierarchy& hierarchy);
std::ostream& operator<<(std::ostream& out, const Hierarchy& hierarchy);

}  // namespace cusk::linalg
