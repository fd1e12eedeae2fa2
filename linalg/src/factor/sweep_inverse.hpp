#pragma once

#include <cusk/core/array.hpp>

namespace cusk::detail {

/// Inverts a contiguous square matrix in place, by Gauss-Jordan sweeps that pivot along the
/// diagonal (J. H. Goodnight, "A Tutorial on the SWEEP Operator", 1979). That suits matrices that
/// are semidefinite or diagonally dominant, and keeps symmetry.
///
/// Once every pivot left is at most `tolerance` times its row's `sizes`, those rows and columns
/// become zero, which gives a generalized inverse: A G A = A. Does not wait.
void sweep_inverse(const Array<double>& a, const Array<const double>& sizes, double tolerance);

}  // namespace cusk::detail
