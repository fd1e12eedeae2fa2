#pragma once

#include <cusk/internal/coarsening.hpp>

#include "multigrid/recipe.hpp"

namespace cusk::detail::amg {

/// Aggregates lie within one rank, but P is smoothed across the ranks' borders.
std::shared_ptr<const Coarsening> smoothed_aggregation(const Recipe& recipe);

}  // namespace cusk::detail::amg
