#pragma once

// The choices that a set-up makes, in one process or on several ranks.

#include <optional>

#include <cusk/internal/preconditioner.hpp>

#include "multigrid/coarsening/strength.hpp"
#include "multigrid/recovery.hpp"
#include "multigrid/storage/packed_rows.hpp"

namespace cusk::detail::amg {

/// What the first set-up has found A to be.
struct SystemKind {
  bool is_complex = false;
  bool is_wave = false;          ///< Of Helmholtz's equation.
  bool has_vectors = false;      ///< Near-null ones.
  bool is_irregular = false;     ///< Its rows differ in length, unlike a stencil's.
  bool has_hubs = false;         ///< Rows far longer than the rest.
  bool is_hierarchical = false;  ///< The second level only drops the unknowns of high degree.

  /// Under strong convection: the share of a residual that R moves downstream. Otherwise zero.
  float upstream_share = 0;

  bool operator==(const SystemKind&) const = default;
};

/// What the levels' structure depends on, beside the matrix.
struct Recipe {
  SystemKind kind;
  DType precision;  ///< Of real numbers.
  bool is_symmetric;
  linalg::Smoother smoother;
  std::optional<int> degree;
  double strength;
  std::int64_t coarsest_rows;
  bool smooths_prolongators;

  /// How the top of each level's spectrum is found, if the matrix is symmetric.
  enum class Radius : std::uint8_t {
    estimated,
    least_safe,  ///< The least for which no relaxation can amplify anything.
    bound,
  } radius;

  std::optional<std::int64_t> gather_rows{};
  bool has_stages = false;  ///< See Level::third.

  /// For a level with so many entries.
  Format format_for(std::int64_t entries, int height = 1, int width = 1) const;
  int degree_for(std::int64_t entries, std::int64_t finest_entries) const;

  /// That of the cycle's vectors.
  DType vector_type() const;

  std::int64_t most_rows_to_gather(Device device) const;

  struct LevelSize {
    std::int64_t entries, vectors;
    bool is_finest, is_decoupled;
  };
  Thresholds thresholds_for(const LevelSize& level) const;

  bool operator==(const Recipe&) const = default;
};

Recipe recipe_for(const PreconditionerSpec& spec, SafetyLevel safety, const SystemKind& kind,
                  const RowSurvey& rows, bool is_symmetric);

/// Whether the finest level's aggregates are so small that P should keep to the firmest links.
bool wants_short_p(std::int64_t rows, std::int64_t entries, std::int64_t aggregates);

/// Whether a coarser level would be worth its cost.
bool coarsens_enough(std::int64_t rows, std::int64_t coarse_rows);

}  // namespace cusk::detail::amg
