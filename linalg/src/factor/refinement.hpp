#pragma once

// Partial pivoting favours large rows. Where their sizes differ widely, it can lose all digits of
// a well-conditioned solution, which iterative refinement wins back.

#include "factor/conditioning.hpp"
#include "factor/factors.hpp"

namespace cusk::detail::factor {

/// Waits.
bool has_uneven_rows(const Magnitudes& a);

/// Improves x in place. Throws LinAlgError if it stays inaccurate. Waits.
template <class T>
void refine_solution(const Array<const T>& a, const LuFactors<T>& factors, linalg::Trans trans,
                     const Array<const T>& b, const Array<T>& x);

}  // namespace cusk::detail::factor
