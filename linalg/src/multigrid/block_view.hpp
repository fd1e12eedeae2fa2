#pragma once

// For files listed as KERNELS.

#include "multigrid/block_matrix.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {

/// A BlockPattern as a kernel sees it.
struct BlockGraph : CsrGraph {
  explicit BlockGraph(const BlockPattern& a)
      : CsrGraph(a.nodes), height(a.height), width(a.width) {}

  int height, width;

  /// The blocks of one node.
  struct Row {
    Position first, last;
    int height, width;

    /// The position of the first value in row `r` of block `k`.
    CUSK_HOST_DEVICE int64_t at(Position k, int r) const {
      return (int64_t{first} * height + int64_t{r} * (last - first) + (k - first)) * width;
    }
  };

  CUSK_HOST_DEVICE Row row(int64_t node) const {
    return {indptr[node], indptr[node + 1], height, width};
  }

  /// Calls `work(position, column)` for this lane's share of a scalar row.
  template <class Work>
  CUSK_HOST_DEVICE void each_entry(int64_t i, const Lanes& lanes, const Work& work) const {
    if (lanes.is_spare) return;
    const auto narrow = static_cast<uint32_t>(i);
    const Row blocks = row(narrow / height);
    const int64_t start = blocks.at(blocks.first, static_cast<int>(narrow % height));
    const Position length = (blocks.last - blocks.first) * width;
    for (Position n = lanes.lane; n < length; n += lanes.count) {
      work(start + n, indices[blocks.first + n / width] * width + static_cast<int32_t>(n % width));
    }
  }
};

using detail::teams_for;
inline RowTeams teams_for(const BlockPattern& a, int per_lane = 4) {
  return RowTeams::of(a.nodes.device(), a.nodes.rows() * a.height, a.nnz(), per_lane);
}

}  // namespace cusk::detail::amg
