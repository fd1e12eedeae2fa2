#pragma once

// What the error estimate of least squares needs for each column. D holds the inverses of the
// columns' norms, and zero for an empty column.

#include "operator/fast_operator.hpp"

namespace cusk::detail::accuracy {

/// y = x / D, or zero where D is.
template <class T>
void divide_by_scales(const Array<const T>& x, const Array<const T>& d, const Array<T>& y);

/// The share of another unknown's size below which an unknown counts as zero.
struct Shares {
  double of_neighbours;  ///< Those that have rows in common with it, by the strength of that link.
  double of_largest = 0;
};

/// The size against which each unknown's error is judged: its own, unless it counts as zero both
/// in x and in x / D. Waits.
template <class T>
Array<double> sizes_of_unknowns(const FastOperator<T>& a, const FastOperator<T>& adjoint,
                                const Array<const T>& d, const Array<const T>& x, Shares shares,
                                const Space& space);

}  // namespace cusk::detail::accuracy
