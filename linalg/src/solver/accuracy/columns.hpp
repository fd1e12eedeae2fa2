#pragma once

// What the error estimate of least squares needs for each column. D holds the inverses of the
// columns' norms, and zero for an empty column.

#include "operator/fast_operator.hpp"

namespace cusk::detail::accuracy {

/// y = x / D, or zero where D is.
void divide_by_scales(const Vector& x, const Vector& d, const Vector& y);

/// The share of another unknown's size below which an unknown counts as zero.
struct Shares {
  double of_neighbours;  ///< Those that have rows in common with it, by the strength of that link.
  double of_largest = 0;
};

/// The size against which each unknown's error is judged: its own, unless it counts as zero both
/// in x and in x / D. Waits.
Array<double> sizes_of_unknowns(const FastOperator& a, const FastOperator& adjoint, const Vector& d,
                                const Vector& x, Shares shares, const Space& space);

}  // namespace cusk::detail::accuracy
