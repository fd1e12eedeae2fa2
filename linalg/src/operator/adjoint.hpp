#pragma once

#include <optional>

#include <cusk/internal/csr_values.hpp>

#include "operator/fast_operator.hpp"

namespace cusk::detail {

/// A^H. For a sparse matrix that is one copy, sliced if it can be, and the way to refresh it.
template <class T>
class Adjoint {
 public:
  explicit Adjoint(const linalg::LinearOperator<T>& a);

  const FastOperator<T>& fast() const { return fast_; }

  /// r = b - A^H x, as accurately as the operator allows.
  void residual(const Array<const T>& x, const Array<const T>& b, const Array<T>& r) const;

  /// Those of A's columns, if its entries are known.
  std::optional<Array<const Real<T>>> row_norms() const;

  /// For a sparse matrix of the same pattern.
  void refresh(const SparseOperator<T>& a);

 private:
  // Both are dropped once there is a sliced copy.
  std::optional<csr::Traced> traced_;
  std::optional<linalg::LinearOperator<T>> plain_;
  FastOperator<T> fast_;
};

}  // namespace cusk::detail
