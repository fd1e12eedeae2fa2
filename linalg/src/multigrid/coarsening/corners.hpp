#pragma once

// Finds the linear elements within elements of higher order. A node on an edge or a face lies only
// in elements that have the corners of that edge or face, so its row's pattern lies within theirs.

#include <optional>

#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail::amg {

/// How each node gets its value from a coarse space that consists of some of the nodes.
struct Parents {
  static constexpr int most = 8;
  static constexpr int coarse = 0;    ///< The count of a node that is in the coarse space.
  static constexpr int dropped = -1;  ///< That of a node that gets zero.

  Array<std::int32_t> counts;
  Array<std::int32_t> nodes{};  ///< `most` places for each node. It gets their mean.
};

/// Whether most rows' patterns lie within two others. From a sample. Waits.
bool has_middle_nodes(const csr::Pattern& nodes, const Halo* halo);

/// `values` has a row for each node. A node keeps only parents whose mean gives its own row, and
/// is coarse if there are none. Waits across ranks.
Parents find_corners(const csr::Pattern& nodes, const Halo* halo,
                     const std::optional<Array<double>>& values);

/// An interpolation between nodes.
struct NodeInterpolation {
  csr::Matrix p;
  std::optional<Halo> columns;
};

/// `columns` counts the nodes with their ghosts. Waits.
NodeInterpolation interpolation_from(const Parents& parents, std::int64_t columns,
                                     const Halo* halo);

}  // namespace cusk::detail::amg
