#pragma once

#include "solver/monitor.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

/// Finds the rank of A D, where D scales the columns to unit norm and the method iterates on that
/// product. Least squares for b = 0 takes a random vector to its part in the null space, and meets
/// every other singular value on the way.
///
/// Returns nothing if the rules end the search first, if `stall_limit` steps do not halve a
/// residual, or if a vector is only nearly a null vector. Overwrites the method's vectors.
std::optional<Rank> find_rank(const Setup& setup, const Parts& parts, const Vector& d,
                              Monitor::Rules rules, int64_t stall_limit);

}  // namespace cusk::detail
