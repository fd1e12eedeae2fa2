#pragma once

#include <cusk/core/array.hpp>

namespace cusk::detail::factor {

/// Each array is contiguous, with a column for each system.
template <class T>
struct TridiagonalSystems {
  Array<T> diagonal, below, above, b;
};

/// b becomes x, and the diagonal the pivots. `info` starts at zero, and is LAPACK's. With
/// `bounds_condition` it waits, and returns whether a matrix may be singular to this precision.
template <class T>
bool eliminate_tridiagonal(const TridiagonalSystems<T>& systems, const Array<int>& info,
                           bool bounds_condition);

}  // namespace cusk::detail::factor
