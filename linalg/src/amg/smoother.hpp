#pragma once

#include <vector>

#include "amg/level.hpp"

namespace cusk::detail::amg {

/// With this share of each row's 1-norm in M, no eigenvalue of A / M exceeds `safe_radius`.
inline constexpr double half_l1 = 0.5;
inline constexpr double safe_radius = 2;

/// The top of the spectrum of a symmetric A / M, with a margin. Overwrites the level's vectors.
/// Waits.
double estimate_radius(const Level& level);

/// Relaxations whose product is Chebyshev's polynomial for the top of the spectrum.
std::vector<double> chebyshev_weights(double radius, int degree);

}  // namespace cusk::detail::amg
