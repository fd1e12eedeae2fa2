#pragma once

#include "solver/course.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

/// Finds the rank of A D, where D scales the columns to unit norm and the method iterates on that
/// product. Least squares for b = 0 takes a random vector to its part in the null space, and meets
/// every other singular value on the way.
///
/// Returns nothing if the rules end the search first, if `patience` steps do not halve a residual,
/// or if a vector is only nearly a null vector. Overwrites the method's vectors.
template <class T>
std::optional<Rank> find_rank(const Setup<T>& setup, const Parts<T>& parts, const Array<const T>& d,
                              typename Course<T>::Rules rules, int64_t patience);

}  // namespace cusk::detail
