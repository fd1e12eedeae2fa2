#pragma once

#include "multigrid/level.hpp"

namespace cusk::detail::amg {

/// An even number. With this many relaxations, a damped wave's last level does as well as a direct
/// solve.
inline constexpr int polynomial_degree = 14;

/// Gives a level that is complex or has stages the weights that make GMRES's polynomial for a
/// random vector. It suits a spectrum of any shape. Overwrites the level's vectors. Waits.
void fit_polynomial(const Level& level);

}  // namespace cusk::detail::amg
