#pragma once

// The part of the test of conditioning that every solve pays for. Each function is one kernel,
// where an expression would take several, and a compilation at its first use.

#include "factor/stack.hpp"

namespace cusk::detail::factor {

/// The mean magnitude in each row of square matrices, with shape (count, n).
template <class T>
Array<double> row_means(const Array<const T>& a);

/// Columns of random numbers from -1 to 1, times `weights`, which is contiguous with shape (count,
/// n).
template <class T>
Stack<T> weighted_probes(const Shape& batch, const Array<const double>& weights, int columns);

/// Whether each magnitude is below `limit` times its row's scale. `scales` is like the weights, or
/// is empty for ones. Waits.
template <class T>
bool all_below(const Stack<T>& x, double limit, const Array<const double>& scales);

}  // namespace cusk::detail::factor
