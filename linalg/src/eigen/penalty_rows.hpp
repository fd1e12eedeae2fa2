#pragma once

// A penalty row has an eigenvalue about as large as its diagonal entry. The rounding of that value
// swamps all ordinary ones in a Krylov basis, so the two kinds are sought apart. All of this waits.

#include "eigen/search.hpp"

namespace cusk::detail::eigen {

/// The outermost pairs of a pencil that has entries: those of the penalty rows that are wanted, and
/// then those of the other rows alone. Nothing if there is no such split, or if it does not
/// converge.
template <class T>
std::optional<Finding<T>> search_beside_penalty_rows(const Pencil<T>& pencil, Request<T> request);

}  // namespace cusk::detail::eigen
