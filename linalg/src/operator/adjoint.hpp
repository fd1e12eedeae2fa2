#pragma once

#include <optional>

#include <cusk/internal/csr_values.hpp>

#include "operator/fast_operator.hpp"

namespace cusk::detail {

/// A^H. For a sparse matrix that is a mirror of its packed values, or else one copy, sliced if it
/// can be, and the way to refresh it.
template <class T>
class Adjoint {
 public:
  /// `packed` is A too.
  Adjoint(const linalg::LinearOperator<T>& a, const FastOperator<T>& packed);

  const FastOperator<T>& fast() const { return fast_; }

  /// r = b - A^H x, as accurately as the operator allows.
  void residual(const Array<const T>& x, const Array<const T>& b, const Array<T>& r) const;

  /// Those of A's columns, if its entries are known.
  std::optional<Array<const Real<T>>> row_norms() const;

  /// For a sparse matrix of the same pattern, once `packed` has followed it.
  void refresh(const SparseOperator<T>& a);

 private:
  FastOperator<T> copy_of(const linalg::LinearOperator<T>& a);

  /// Calls `work` with a view that has for_each_entry. Not if there is `plain_`.
  template <class Work>
  void visit_entries(const Work& work) const;

  // Only where there is neither a mirror nor a sliced copy.
  std::optional<csr::Traced> traced_;
  std::optional<linalg::LinearOperator<T>> plain_;
  FastOperator<T> fast_;
};

}  // namespace cusk::detail
