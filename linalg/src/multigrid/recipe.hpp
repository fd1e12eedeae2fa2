#pragma once

// The choices that a set-up makes, in one process or on several ranks.

#include <optional>

#include <cusk/internal/preconditioner.hpp>

#include "multigrid/coarsening/strength.hpp"
#include "multigrid/recovery.hpp"
#include "multigrid/storage/packed_rows.hpp"

namespace cusk::detail::amg {

/// What the levels' structure depends on, beside the matrix.
struct Recipe {
  DType precision;
  bool is_symmetric;
  linalg::Smoother smoother;
  std::optional<int> degree;
  double strength;
  std::int64_t coarsest_rows;
  bool smooths_prolongators;
  bool estimates_radius;  ///< If the matrix is symmetric.
  std::optional<std::int64_t> gather_rows{};

  /// For a level with so many entries.
  Format format_for(std::int64_t entries, bool has_vectors) const;
  int degree_for(std::int64_t entries, std::int64_t finest_entries) const;

  std::int64_t most_rows_to_gather(Device device) const;

  struct LevelSize {
    std::int64_t entries, vectors;
    bool is_finest, is_decoupled;
  };
  Thresholds thresholds_for(const LevelSize& level) const;

  bool operator==(const Recipe&) const = default;
};

Recipe recipe_for(const linalg::PrecondOptions& options, SafetyLevel safety, const RowSurvey& rows,
                  bool is_symmetric);

/// Whether a coarser level would be worth its cost.
bool coarsens_enough(std::int64_t rows, std::int64_t coarse_rows);

}  // namespace cusk::detail::amg
