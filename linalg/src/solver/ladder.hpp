#pragma once

// The order in which the default solver tries its methods.

#include <cusk/linalg/report.hpp>

#include "solver/setup.hpp"

namespace cusk::detail {

/// As refine(), but with no method named, a failure leads to the next rung.
template <class T>
linalg::Report climb(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
                     const linalg::SolveOptions& options);

}  // namespace cusk::detail
