#pragma once

#include <type_traits>
#include <utility>

#include <cusk/core/array.hpp>

namespace cusk {
namespace detail {
Array<double> rigid_body_modes(const UntypedArray& coordinates);
}

namespace linalg {

/// The translations and rotations of nodes at these coordinates, for
/// SolverOptions::near_null_space. Shape (nodes, 2) gives (2 nodes, 3), and (nodes, 3) gives (3
/// nodes, 6): a node's unknowns are neighbours. Rotations are about the nodes' centre.
template <ArrayLike Coordinates>
requires std::is_floating_point_v<typename std::remove_cvref_t<Coordinates>::value_type>
    Array<double> rigid_body_modes(Coordinates&& coordinates) {
  return detail::rigid_body_modes(std::forward<Coordinates>(coordinates).eval().untyped());
}

}  // namespace linalg
}  // namespace cusk
