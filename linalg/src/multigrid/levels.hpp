#pragma once

#include <cmath>

#include "multigrid/coarse_rows.hpp"
#include "multigrid/galerkin.hpp"
#include "multigrid/level.hpp"
#include "multigrid/recipe.hpp"
#include "multigrid/stage_clock.hpp"

namespace cusk::detail::amg {

struct Finest {
  csr::Matrix a;  ///< In double precision, with 32-bit indices.
  std::optional<UntypedArray> imaginary{};
  int block = 1;  ///< Of its dense blocks, if there are vectors.
  std::optional<SlicedRows> sliced;
  RowSurvey rows;
  NullPivots null_pivots;
  bool is_decoupled = false;   ///< As in LevelMatrix.
  const Halo* halo = nullptr;  ///< Null in one process.

  // If it is itself a coarse level, gathered from several ranks. `rows` is then of their finest.
  std::optional<Sizes> sizes{};
  std::int64_t finest_entries = 0;
  int depth = 0;

  /// A power of two that brings it into the cycle's range.
  double scale() const {
    return std::ldexp(1.0, -(rows.least_exponent + rows.largest_exponent) / 2);
  }
};

/// A hierarchy, in one process or across ranks. The first set-up and each update take the same walk
/// down its levels. Across ranks, the walk ends by gathering a small level on the first rank.
class Levels {
 public:
  Levels(const Recipe& recipe, std::shared_ptr<const Coarsening> coarsening, const Finest& finest,
         std::optional<NearNullSpace> near_null);

  /// Without `estimates_again`, the smoothers keep their weights.
  void update(const Finest& finest, bool estimates_again);

  const Recipe& recipe() const { return recipe_; }
  std::span<const Level> levels() const { return levels_; }

  /// Waits.
  linalg::Hierarchy describe() const;

 private:
  struct Walk;

  // From one level to the next.
  struct Step {
    std::unique_ptr<Interpolation> interpolation;
    GalerkinProduct product{};
  };

  void descend(Walk& walk);
  void fit_smoothers(const Walk& walk);
  void add_level(Walk& walk, const csr::Matrix& own_block);
  void fill_level(Walk& walk);
  bool add_step(Walk& walk);
  void coarsen(Walk& walk);
  void gather(Walk& walk);
  void count_traffic(const Space& space);

  Recipe recipe_;
  std::shared_ptr<const Coarsening> coarsening_;

  std::vector<Level> levels_;
  std::vector<Step> steps_;
  std::vector<linalg::Hierarchy::Level> figures_;  ///< Without their times.
  StageClock clock_;
};

}  // namespace cusk::detail::amg
