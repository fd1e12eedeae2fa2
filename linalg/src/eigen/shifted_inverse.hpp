#pragma once

#include <memory>

#include "direct/inverse.hpp"
#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// A - sigma M, of a pencil that has entries.
template <class T>
csr::Matrix shifted_matrix(const Pencil<T>& pencil, Eigenvalue sigma);

/// Solves with A - sigma M to full precision. Factors alone are those of a nearby matrix, whose
/// small eigenvalues may have nothing in common with A's. So solves are refined, with residuals
/// that also count what the subtraction of sigma M has rounded off.
template <class T>
class ShiftedInverse {
 public:
  /// Throws LinAlgError for a singular matrix, and OutOfMemoryError if the factors do not fit.
  ShiftedInverse(const Pencil<T>& pencil, Eigenvalue sigma, direct::Pivots pivots,
                 std::size_t memory_limit);

  /// It shares the factors.
  ShiftedInverse adjoint() const;

  bool is_positive_definite() const { return factors_->factors().is_positive_definite(); }

  /// Whether refinement converges. It does not if sigma is within rounding of an eigenvalue.
  bool is_accurate() const { return contraction_ <= 0.1; }

  /// Waits.
  void solve(const Array<const T>& b, const Array<T>& x) const;

 private:
  /// Leaves the correction in work_.
  void correct(const Array<const T>& b, const Array<T>& x) const;

  linalg::LinearOperator<T> matrix_;
  std::optional<linalg::LinearOperator<T>> rounded_off_;
  std::shared_ptr<const SparseInverse<T>> factors_;
  linalg::Trans trans_ = linalg::Trans::none;
  VectorScratch scratch_;
  Array<T> work_;
  double contraction_ = 0;  // The share of the error that a step of refinement leaves.
};

}  // namespace cusk::detail::eigen
