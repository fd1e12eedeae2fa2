#pragma once

#include <algorithm>
#include <set>

#include "sparse/samples.hpp"

namespace support {

template <class Index>
Indices to_indices(const cusk::Array<Index>& array) {
  const auto host = array.to_vector();
  return {host.begin(), host.end()};
}

inline int64_t count_of(const Indices& labels) {
  return labels.empty() ? 0 : *std::ranges::max_element(labels) + 1;
}

/// No neighbour has a vertex's colour, and some neighbour has each lower one.
inline testing::AssertionResult is_greedy_coloring(const Matrix& a, const Indices& colors) {
  std::vector<std::set<int64_t>> around(a.rows);
  for (const Triplet& t : reference::triplets_of(a)) {
    if (t.row == t.column) continue;
    around[t.row].insert(colors.at(t.column));
    around[t.column].insert(colors.at(t.row));
  }
  for (int64_t v = 0; v < a.rows; ++v) {
    if (around[v].contains(colors.at(v)) ||
        std::distance(around[v].begin(), around[v].lower_bound(colors[v])) != colors[v]) {
      return testing::AssertionFailure() << "vertex " << v << " has colour " << colors[v];
    }
  }
  return testing::AssertionSuccess();
}

template <class M>
void expect_right_graph_routines(const M& a) {
  const Matrix host = to_reference(a);
  const auto components = connected_components(a);
  const Indices expected = reference::components(host);
  EXPECT_EQ(to_indices(components.labels), expected);
  EXPECT_EQ(components.count, count_of(expected));

  const auto colors = greedy_coloring(a);
  EXPECT_TRUE(is_greedy_coloring(host, to_indices(colors.labels)));
  EXPECT_EQ(colors.count, count_of(to_indices(colors.labels)));

  const auto order = reverse_cuthill_mckee(a);
  EXPECT_MATRIX(permute(a, order),
                reference::submatrix(host, to_indices(order), to_indices(order)));
}

}  // namespace support
