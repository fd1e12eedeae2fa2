#pragma once

// Systems whose unknowns come in blocks, one for each node.

#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail::amg {

struct Decoupling {
  csr::Pattern pattern;

  /// Whether many rows' other couplings cancel, as where each kind of unknown has its own constant.
  bool is_plausible;
};

/// For blocks that lack some of their zeros: the size at which a row's couplings with other kinds
/// cancel, at `least_share` of the nodes or more. Otherwise 1. From a sample. Waits.
int cancelling_block_size(const csr::Matrix& a, double epsilon, double least_share);

/// The couplings of each unknown with its own kind. Waits.
Decoupling plan_decoupling(const csr::Matrix& a, int block, const Halo* halo = nullptr);

/// Writes the indices too.
csr::Matrix decoupled(const csr::Matrix& a, int block, const csr::Pattern& pattern,
                      const Halo* halo = nullptr);

/// For dense blocks: a row for each node, with one on the diagonal, and minus the norms of its
/// other blocks. Waits across ranks.
csr::Matrix node_matrix(const csr::Matrix& a, int block, const Halo* halo);

}  // namespace cusk::detail::amg
