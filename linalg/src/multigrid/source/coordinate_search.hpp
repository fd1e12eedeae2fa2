#pragma once

// Recovers a solid's coordinates from its stiffness matrix A.
//
// With W_k X the rotation e_k x X of each node, true coordinates X have A W_k X = 0 for each axis,
// away from supports. So they are the slowest mode of S = sum of W_k^T A W_k. That is one vector to
// find where the rotations would be three, and S has no slow bending modes. A solver needs X only
// up to a shift and a scale, and these may vary slowly from place to place.

#include <functional>
#include <optional>

#include <cusk/internal/space.hpp>
#include <cusk/internal/vector.hpp>

namespace cusk::detail::amg {

/// y = A x or y = M x, on doubles with three side by side for each node.
using NodeProduct = std::function<void(const Vector& x, const Vector& y)>;

/// Takes about 100 cycles. Returns nothing if A has no such mode. Waits.
std::optional<Array<double>> search_for_coordinates(std::int64_t nodes, Device device,
                                                    const Space& space, const NodeProduct& a,
                                                    const NodeProduct& cycle);

}  // namespace cusk::detail::amg
