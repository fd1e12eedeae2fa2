#pragma once

// P for given near-null-space vectors (Vanek, Mandel and Brezina, "Algebraic Multigrid by Smoothed
// Aggregation for Second and Fourth Order Elliptic Problems", 1996).

#include "multigrid/coarsening/aggregation.hpp"

namespace cusk::detail::amg {

inline constexpr int most_near_null_vectors = 12;

struct Tentative {
  /// The vectors, made orthonormal on each aggregate. A column is zero where they depend on each
  /// other there.
  csr::Matrix t;
  Array<double> coarse_vectors;  ///< T times these gives the vectors.
};

/// `vectors` has one in each column, and the aggregates are of nodes with `block` rows. Waits.
Tentative fit_vectors(const csr::Matrix& a, const Aggregates& aggregates, int block,
                      const Array<double>& vectors);

/// Turns A T into T - factor A T / diagonal.
void smooth_tentative(const csr::Matrix& product, const csr::Matrix& t, double factor,
                      const UntypedArray& diagonal);

}  // namespace cusk::detail::amg
