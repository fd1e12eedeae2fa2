#pragma once

// The stages of smoothed aggregation, for real matrices with a positive diagonal.

#include <reference/sparse_algebra.hpp>

namespace reference {

/// The entries with -a_ij >= threshold sqrt(m_i m_j), where m_i is row i's largest -a_ik. Rows
/// whose other entries add up to a fifth of the diagonal or less take no part. A link must also
/// exceed 0.6 of its row's largest positive entry, or half of m_i.
Matrix strong_links(const Matrix& a, double threshold);

/// A unit diagonal, and minus the Frobenius norms of the other blocks of A at a unit diagonal.
Matrix node_couplings(const Matrix& a, std::int64_t block);

/// Jacobi steps towards A v = 0 from diag(A)^power. None leaves an element below 1 - damping of
/// what it was.
Vector smooth_vector(const Matrix& a, double power, int steps, double damping);

/// By falling priority, each row takes itself and its links if none of them is taken. Returns each
/// row's root, or -1.
Indices claim_neighbourhoods(const Matrix& links, const std::vector<double>& priorities);

/// (I - damping F / diag(F)) T. F has the couplings of at least filter m_i, taken from `couplings`,
/// and A's row sums where those are positive.
Matrix smoothed_prolongator(const Matrix& a, const Matrix& couplings, const Indices& aggregates,
                            double filter, double damping);

/// Each aggregate's rows of `vectors`, made orthonormal in A's inner product by Gram-Schmidt.
Matrix tentative_prolongator(const Matrix& a, const Matrix& vectors,
                             const Indices& aggregate_of_row);

/// The smoother's diagonal: the larger of A's and `share` of each row's 1-norm.
Vector smoother_diagonal(const Matrix& a, double share);

/// Of A over that diagonal, for a symmetric A.
double largest_eigenvalue(const Matrix& a, const Vector& diagonal);

struct MultigridLevel {
  Matrix p, r;
  std::vector<double> weights;  ///< Of its relaxations.
};

/// From zero, with Galerkin products, and solving below the last level.
Vector v_cycle(const Matrix& a, const std::vector<MultigridLevel>& levels, double share,
               const Vector& b);

}  // namespace reference
