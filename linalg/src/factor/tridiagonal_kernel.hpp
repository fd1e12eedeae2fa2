#pragma once

#include <cusk/core/array.hpp>

namespace cusk::detail::factor {

/// Each array is contiguous, with a column for each system. b becomes x, and the diagonal the
/// pivots. `info` starts at zero, and is LAPACK's.
template <class T>
void eliminate_tridiagonal(const Array<T>& below, const Array<T>& diagonal, const Array<T>& above,
                           const Array<T>& b, const Array<int>& info);

}  // namespace cusk::detail::factor
