#pragma once

// Elements of high order are first coarsened to linear ones on the same mesh, whose matrix is far
// smaller and suits aggregation better.

#include <cusk/internal/coarsening.hpp>
#include <cusk/internal/operator.hpp>

#include "multigrid/coarsening/corners.hpp"

namespace cusk::detail::amg {

/// The hint `prolongator` between nodes of `block` unknowns, or nothing if it does not treat their
/// unknowns alike, or is not a coarsening. Waits.
std::optional<NodeInterpolation> given_interpolation(const SparseOperator& prolongator, int block);

/// Takes `first` from the finest level, and leaves the others to `rest`.
std::shared_ptr<const Coarsening> lower_degree_first(NodeInterpolation first,
                                                     std::shared_ptr<const Coarsening> rest);

}  // namespace cusk::detail::amg
