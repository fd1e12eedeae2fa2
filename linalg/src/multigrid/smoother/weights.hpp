#pragma once

#include <vector>

#include "multigrid/level.hpp"
#include "multigrid/recipe.hpp"

namespace cusk::detail::amg {

/// With this share of each row's 1-norm in M, no eigenvalue of A / M exceeds `safe_radius`.
inline constexpr double half_l1 = 0.5;
inline constexpr double safe_radius = 2;

/// Relaxations whose product is Chebyshev's polynomial for the top of a spectrum that ends at one.
std::vector<double> chebyshev_weights(int degree, bool is_symmetric);

inline double l1_share_for(const Recipe& recipe) {
  return recipe.smoother == linalg::Smoother::chebyshev ? half_l1 : 1;
}

/// Sets the weights of a level that has been filled, and overwrites its vectors. In
/// one process it does not wait.
void weigh_relaxations(const Level& level, const Recipe& recipe);

}  // namespace cusk::detail::amg
