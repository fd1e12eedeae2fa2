#pragma once

// Ranks that were asked for different things would wait for each other for good. These throw
// ValueError on all of them instead.

#include <cusk/internal/space.hpp>
#include <cusk/linalg/options.hpp>

#include "solver/limits.hpp"

namespace cusk::detail {

void require_agreement(const Space& space, const linalg::SolverOptions& options);
void require_agreement(const Space& space, const linalg::UpdateOptions& options);
void require_agreement(const Space& space, const Limits& limits, const Shape& of_b);

}  // namespace cusk::detail
