#pragma once

#include "base/halo/node_halo.hpp"
#include "multigrid/source/nodes.hpp"

namespace cusk::detail::amg {

/// Renumbers a matrix by node, into dense blocks. An unknown that a node lacks gets a row with only
/// a diagonal entry.
class NodeLayout {
 public:
  /// Waits.
  NodeLayout(const csr::Pattern& a, const Halo* halo, const Nodes& nodes);

  /// For values with A's pattern. `diagonal` goes into the added rows.
  csr::Matrix arranged(const UntypedArray& values, double diagonal) const;

  /// The same for vectors in columns, which get zeros there.
  Array<double> arranged(const Array<double>& vectors) const;

  const Halo* halo() const { return halo_or_null(halo_); }

  /// The caller's unknown in each row, or -1.
  const Array<std::int32_t>& unknowns() const { return unknowns_; }

  std::size_t nbytes() const { return places_.nbytes() + pattern_.indices.buffer.size(); }

 private:
  csr::Pattern pattern_;
  Array<std::int32_t> places_;  // Of A's entries.
  Array<std::int32_t> unknowns_;
  std::optional<Halo> halo_;
};

}  // namespace cusk::detail::amg
