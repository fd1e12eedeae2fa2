#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include <cusk/linalg/hierarchy.hpp>

#include "amg/coarse_rows.hpp"
#include "amg/recipe.hpp"
#include "operator/float_cycle.hpp"

namespace cusk::detail::amg {

struct Finest {
  csr::Matrix a;  ///< In double precision, with 32-bit indices.
  std::optional<SlicedRows> sliced;
  RowSurvey rows;
  NullPivots null_pivots;

  /// Its couplings then differ by direction several times over, though the material has none.
  bool is_decoupled = false;

  // If it is itself a coarse level, gathered from several ranks. `rows` is then of their finest.
  std::optional<Sizes> sizes{};
  std::int64_t finest_entries = 0;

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

/// The levels of smoothed aggregation, in one process or on several ranks.
class Levels {
 public:
  virtual ~Levels() = default;

  virtual void update(const Finest& finest, bool estimates_again) = 0;

  /// A V-cycle: z = factors[1] B (factors[0] r).
  virtual void cycle(const UntypedArray& r, const UntypedArray& z,
                     const Array<double>& factors) const = 0;

  virtual std::optional<FloatCycle> open(const Array<double>& /*factor*/) const {
    return std::nullopt;
  }

  /// Waits.
  virtual linalg::Hierarchy describe() const = 0;

  /// The sizes of what an update holds at its peak.
  virtual std::vector<std::size_t> update_blocks() const { return {}; }
};

}  // namespace cusk::detail::amg
