#pragma once

// A square matrix as an undirected graph: each stored entry off the diagonal is an edge, whatever
// its value. Results are the same on every device. All of these wait.

#include <cstdint>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail::csr {

struct Labels {
  std::int64_t count;
  UntypedArray labels;
};

Labels connected_components(const Pattern& a);
Labels greedy_coloring(const Pattern& a);
UntypedArray reverse_cuthill_mckee(const Pattern& a);

}  // namespace cusk::detail::csr

namespace cusk::sparse {

/// Gives each vertex a label below `count`.
template <IndexType Index>
struct Labeling {
  std::int64_t count = 0;
  Array<Index> labels{};
};

/// The weakly connected components, numbered in the order of their first vertices.
template <class T, class Index>
Labeling<Index> connected_components(const Csr<T, Index>& a) {
  const detail::csr::Labels found = detail::csr::connected_components(a.untyped());
  return {found.count, Array<Index>(found.labels)};
}

/// Colours that differ between neighbours; at most one more than the largest degree.
template <class T, class Index>
Labeling<Index> greedy_coloring(const Csr<T, Index>& a) {
  const detail::csr::Labels found = detail::csr::greedy_coloring(a.untyped());
  return {found.count, Array<Index>(found.labels)};
}

/// An order for `permute` that narrows the band. The search is sequential, so it runs on the host,
/// on a copy of the pattern.
template <class T, class Index>
Array<Index> reverse_cuthill_mckee(const Csr<T, Index>& a) {
  return Array<Index>(detail::csr::reverse_cuthill_mckee(a.untyped()));
}

}  // namespace cusk::sparse
