#pragma once

// The tentative prolongator for given near-null-space vectors (Vanek, Mandel and Brezina,
// "Algebraic Multigrid by Smoothed Aggregation for Second and Fourth Order Elliptic Problems",
// 1996).

#include "multigrid/block_matrix.hpp"
#include "multigrid/coarsening/aggregation.hpp"

namespace cusk::detail::amg {

struct Tentative {
  /// The vectors, made orthonormal in A's energy on each aggregate. That leaves the coarse
  /// matrix's diagonal blocks nearly diagonal, so Jacobi smooths about as well as block Jacobi. A
  /// column is zero where the vectors depend on each other there.
  BlockPattern pattern;
  UntypedArray values;

  Array<double> coarse_vectors;  ///< T times these gives the vectors. For the own aggregates.
};

/// `vectors` has one in each column, and the aggregates are of A's nodes. A column's energy becomes
/// 1 / scale. Waits.
Tentative fit_vectors(const csr::Matrix& a, const BlockPattern& blocks,
                      const Aggregates& aggregates, const Array<double>& vectors, double scale);

/// A pattern with each node's aggregate, for the first `nodes` nodes. Waits.
csr::Pattern membership(const Aggregates& aggregates, std::int64_t nodes, std::int64_t columns);

/// For each row, its diagonal entry, or zero if it only needs smoothing, as a Dirichlet row does.
Array<double> coupled_diagonal(const csr::Matrix& a);

}  // namespace cusk::detail::amg
