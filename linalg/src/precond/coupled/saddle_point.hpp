#pragma once

// Splits a saddle point's unknowns into primal ones, such as velocities, and the multipliers of
// their constraints, such as pressures. All ranks make each call together, and all calls wait.

#include <optional>

#include <cusk/internal/matrix_info.hpp>
#include <cusk/linalg/hints.hpp>

namespace cusk::detail {

/// An `empty` row has a zero on its diagonal, and constrains no unknown that is free.
enum class Role : std::uint8_t { primal, constraint, empty };

struct SaddlePoint {
  Array<std::int32_t> roles;  ///< Of this rank's unknowns.

  /// The unknowns that `pressure_mass` would have rows for, pinned and empty ones included.
  UntypedArray pressures;
};

/// Finds the constraints by a zero on the diagonal, by the sign of a stabilizing term, or by
/// couplings that are skew-symmetric. The hint `fields` settles which unknowns go together. If it
/// is `stated` to be a saddle point, the last field serves where A shows no split.
std::optional<SaddlePoint> find_saddle_point(const MatrixInfo& a, const linalg::Hints& hints,
                                             bool is_stated);

/// Ones at the constraints, if that is a null vector on both sides, as in an enclosed flow.
std::optional<Vector> constant_pressure(const MatrixInfo& a, const SaddlePoint& split);

}  // namespace cusk::detail
