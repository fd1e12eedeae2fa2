#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/options.hpp>

#include "amg/coarse_rows.hpp"
#include "amg/level.hpp"
#include "amg/survey.hpp"
#include "amg/transfer.hpp"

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

  bool operator==(const Recipe&) const = default;
};

struct Finest {
  csr::Matrix a;  ///< In double precision, with 32-bit indices.
  std::optional<SlicedRows> sliced;
  RowSurvey rows;
  double tolerance;  ///< The rounding of its entries.

  /// Its couplings then differ by direction several times over, though the material has none.
  bool is_decoupled = false;

  /// A power of two that brings it into the cycle's range.
  double scale() const {
    return std::ldexp(1.0, -(rows.least_exponent + rows.largest_exponent) / 2);
  }
};

/// Vectors in columns, on nodes of `block` rows.
struct NearNullSpace {
  Array<double> vectors;
  int block;
};

/// The levels of smoothed aggregation.
class Multigrid {
 public:
  /// Without vectors, it takes the constant. Both wait.
  Multigrid(const Recipe& recipe, const Finest& finest, std::optional<NearNullSpace> near_null);
  void update(const Finest& finest, bool estimates_again);

  const Recipe& recipe() const { return recipe_; }
  std::span<const Level> levels() const { return levels_; }
  linalg::Hierarchy describe() const;

  /// The sizes of what an update holds at its peak.
  std::vector<std::size_t> update_blocks() const;

 private:
  struct Descent;

  void descend(Descent& descent);
  void add_level(const Descent& descent);
  void fill_level(Descent& descent);
  bool add_transfer(Descent& descent);
  void coarsen(Descent& descent);
  Format format_for(const Descent& descent) const;

  Recipe recipe_;
  std::vector<Level> levels_;
  std::vector<Transfer> transfers_;
  std::vector<linalg::Hierarchy::Level> figures_;
};

}  // namespace cusk::detail::amg
