#pragma once

// The least residual that can be asked for. It never rests on A's norm, which a penalty row would
// raise so far that anything passes.

#include <vector>

#include <cusk/linalg/eigen.hpp>

#include "eigen/blocks.hpp"

namespace cusk::detail::eigen {

/// So many roundings of a product are allowed.
inline constexpr double roundings = 100;

/// The size of A's rows, apart from those that dwarf the rest. Zero if A is. Waits.
template <class T>
double usual_row(const FastOperator<T>& a);

/// What is allowed in A x, if x is exact but for its rounding. Waits.
template <class T>
double rounding_in_product(const FastOperator<T>& a, const Array<T>& x);

/// Sets the residuals, and warns of values that they swamp.
void complete(linalg::EigenReport& report, const std::vector<std::complex<double>>& values,
              const std::vector<double>& residuals);

}  // namespace cusk::detail::eigen
