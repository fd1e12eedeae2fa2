#pragma once

#include <cusk/linalg/report.hpp>

#include "solver/setup.hpp"

namespace cusk::detail {

/// Improves x until its true residual meets the tolerance, or says why it cannot. b and x are
/// contiguous and do not overlap. Fills all of the report but its times.
///
/// The method is only trusted to propose a correction. Each proposal is checked against A itself,
/// and if it falls short, the method starts again from the true residual.
template <class T>
linalg::Report refine(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
                      const linalg::SolveOptions& options);

}  // namespace cusk::detail
