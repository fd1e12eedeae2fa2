#pragma once

// The choices that a set-up makes, in one process or on several ranks.

#include <optional>

#include "amg/packed_rows.hpp"
#include "amg/strength.hpp"
#include "precond/approximation.hpp"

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

  struct LevelFacts {
    std::int64_t entries, vectors;
    bool is_finest, is_decoupled;
  };
  Thresholds thresholds_for(const LevelFacts& level) const;

  bool operator==(const Recipe&) const = default;
};

Recipe recipe_for(const linalg::PrecondOptions& options, Caution caution, const RowSurvey& rows,
                  bool is_symmetric);

/// Whether a coarser level would be worth its cost.
bool coarsens_enough(std::int64_t rows, std::int64_t coarse_rows);

/// On a mesh A P has about A's entries. Where neighbours share none, as in a random graph, it has
/// many more, and R A P would be nearly dense.
bool fills_in(std::int64_t entries_of_a, std::int64_t entries_of_a_p);

/// Throws, unless multigrid can take a matrix with these rows.
void require_usable(const RowSurvey& rows);

/// What a cycle multiplies its input and its result with. The third is a copy of the second.
Array<double> cycle_factors(const AmgUse& use, const RowSurvey& rows, double scale);

/// Whether an update estimates the spectra again.
bool estimates_again(const AmgUse& use, double mean_coupling, double when_estimated);

}  // namespace cusk::detail::amg
