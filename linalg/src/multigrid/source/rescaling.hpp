#pragma once

// Aggregation takes the constant to be smooth, for A and for its transpose. Scaling a matrix's rows
// or columns undoes that, and this finds the scaling that restores it.

#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail::amg {

/// With this share of opposed couplings, convection needs a cycle of its own.
inline constexpr double least_convection = 0.01;

struct RescalingPlan {
  bool rows = false;
  bool columns = false;

  /// Where the couplings pull one way, the smoothest vector is positive and relaxation approaches
  /// it.
  bool relaxes = false;

  /// The one side that is scaled has a symmetrizer.
  bool is_exact = false;

  /// Some rows or columns add up against their diagonal entry's sign, if only a little.
  bool may_be_scaled = false;

  bool is_constant_rough = false;  ///< Many rows do so clearly.

  /// The share of the couplings whose transposed entries have the other sign, as where central
  /// differences or finite elements meet strong convection. Scaling cannot cause that.
  double opposed = 0;

  bool is_needed() const { return rows || columns; }
};

/// From a sample of the rows. Waits.
RescalingPlan plan_rescaling(const csr::Matrix& given, bool is_symmetric,
                             const Halo* halo = nullptr);

/// Returns diag(left) A diag(right), and writes both, which are as long as a row.
csr::Matrix rescaled(const csr::Matrix& a, const RescalingPlan& plan, bool is_symmetric,
                     const Array<double>& left, const Array<double>& right,
                     const Halo* halo = nullptr);

/// Divides each row of the vectors by its factor.
void divide_rows(const Array<double>& vectors, const Array<double>& factors);

}  // namespace cusk::detail::amg
