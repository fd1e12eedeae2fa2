#pragma once

#include <optional>

#include <cusk/internal/csr_values.hpp>

#include "operator/fast_operator.hpp"

namespace cusk::detail {

/// A^H. For a sparse matrix that is a view of its packed values, or else one copy, sliced if it
/// can be, and the way to refresh it.
class Adjoint {
 public:
  /// `packed` is A too.
  Adjoint(const Operator& a, const FastOperator& packed);

  const FastOperator& fast() const { return fast_; }

  /// r = b - A^H x, as accurately as the operator allows.
  void residual(const Vector& x, const Vector& b, const Vector& r) const;

  /// Those of A's columns, if its entries are known.
  std::optional<Vector> row_norms() const;

  /// For a sparse matrix of the same pattern, once `packed` has followed it.
  void refresh(const SparseOperator& a);

 private:
  FastOperator copy_of(const Operator& a);

  /// Calls `work` with a kernel type's zero and a view that has for_each_entry. Not if there is
  /// `plain_`.
  template <class Work>
  void visit_entries(const Work& work) const;

  // Only where there is neither a view nor a sliced copy.
  std::optional<csr::Traced> traced_;
  SharedOperator plain_;
  FastOperator fast_;
};

}  // namespace cusk::detail
