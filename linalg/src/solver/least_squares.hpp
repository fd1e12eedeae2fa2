#pragma once

#include <cusk/linalg/report.hpp>

#include "solver/limits.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

/// Least squares with an estimate of x's error: for the automatic method, and for a named one if
/// the solver has chosen to scale its columns. A, b and x are finite, and b is not zero.
///
/// Scaling changes which x has the least norm, so the iteration is scaled only once A's rank is
/// known to be full. The automatic method turns to factors where iterating does not suffice.
linalg::Report solve_least_squares(Setup& setup, const Vector& b, const Vector& x,
                                   const Limits& limits);

}  // namespace cusk::detail
