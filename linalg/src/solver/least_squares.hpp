#pragma once

#include <cusk/linalg/report.hpp>

#include "solver/setup.hpp"

namespace cusk::detail {

/// As refine(), for least squares. x's error is estimated too under the automatic method, and under
/// a named one if the solver has chosen to scale its columns.
///
/// Scaling changes which x has the least norm, so the iteration is scaled only once A's rank is
/// known to be full. The automatic method turns to factors where iterating does not suffice.
template <class T>
linalg::Report solve_least_squares(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
                                   const linalg::SolveOptions& options);

}  // namespace cusk::detail
