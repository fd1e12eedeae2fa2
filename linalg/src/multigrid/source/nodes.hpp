#pragma once

// Which unknowns belong to one node of the mesh: from the hints, or else from the matrix.

#include <string>
#include <vector>

#include <cusk/internal/halo/halo.hpp>
#include <cusk/internal/surveys.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail::amg {

struct Nodes {
  int block = 1;       ///< The unknowns of a whole node.
  std::int64_t count;  ///< On this rank.

  /// Each unknown's node times `block`, plus its kind. Empty if that is the unknown's own number.
  std::optional<Array<std::int32_t>> slots{};

  /// A row for each node, if the hint is given and the nodes are those of a solid or a shell.
  std::optional<Array<double>> coordinates{};

  bool is_certain = false;          ///< The caller has stated them, or they hold species.
  std::vector<std::string> used{};  ///< The hints that were read.
};

struct NodeClues {
  const csr::Matrix& a;
  const Halo* halo;
  const RowSurvey& rows;
  double epsilon;        ///< Of A's own type.
  int packed_block;      ///< The size of the dense blocks that packing has found, or one.
  std::int64_t vectors;  ///< The count of near-null vectors given.
};

/// Throws for a block_size that does not divide the rows. Waits.
Nodes find_nodes(const NodeClues& clues, const linalg::SolverOptions& options);

}  // namespace cusk::detail::amg
