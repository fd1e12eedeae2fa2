#pragma once

// P for near-null-space vectors: a few steps of CG lower the energy of its columns, on a fixed
// pattern, while P keeps reproducing the vectors (Olson, Schroder and Tuminaro, "A General
// Interpolation Strategy for Algebraic Multigrid Using Energy Minimization", 2011).

#include <cusk/internal/coarsening.hpp>

#include "multigrid/coarsening/aggregation.hpp"

namespace cusk::detail::amg {

/// `graph` is the node_matrix of `fine`, and `nodes` its halo. Without `is_smoothed`, P stays the
/// tentative one. Waits.
Transfer least_energy_transfer(const LevelMatrix& fine, const Halo* halo, const csr::Matrix& graph,
                               const Halo* nodes, Aggregates aggregates, bool is_smoothed);

}  // namespace cusk::detail::amg
