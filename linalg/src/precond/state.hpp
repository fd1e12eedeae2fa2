#pragma once

#include <cusk/linalg/preconditioner.hpp>

#include "precond/approximation.hpp"
#include "precond/fixed_rows.hpp"

namespace cusk::detail {

/// What lies behind a Preconditioner.
template <class T>
class PreconditionerState final : public Operator<T> {
 public:
  /// A solver's own has that solver's method. For MINRES, Jacobi takes the diagonal's magnitudes.
  PreconditionerState(const Inspection<T>& a, linalg::Precond kind,
                      const linalg::PrecondOptions& options, linalg::NullSpace near_null_space,
                      std::optional<linalg::Method> method = {}, Caution caution = Caution::none);

  void update(const Inspection<T>& matrix);
  linalg::Precond kind() const { return kind_; }

  /// Those of its matrix, which stand in for a function's. A solver's own does not look for them.
  const std::optional<FixedRows<T>>& penalties() const { return penalties_; }

  /// Whether its matrix's diagonal is negative throughout. A solver's own does not look.
  bool is_negative() const { return is_negative_; }

  void apply(const Array<const T>& x, const Array<T>& y) const override { current().apply(x, y); }
  std::optional<Array<T>> as_diagonal() const override { return current().as_diagonal(); }
  bool recordable() const override { return !this->space().is_spread(); }
  int64_t generation() const override { return generation_; }

  /// Throws if the last update failed.
  const Approximation<T>& current() const;

 private:
  void require_suitable(const Inspection<T>& matrix) const;
  ApproximationPointer<T> make(const SparseOperator<T>& a) const;

  linalg::Precond kind_;
  linalg::PrecondOptions options_;
  linalg::NullSpace near_null_space_;
  std::optional<linalg::Method> method_;
  Caution caution_;
  std::optional<FixedRows<T>> penalties_;
  ApproximationPointer<T> approximation_;
  int64_t generation_ = 0;
  bool is_negative_ = false;
};

/// Null unless the operator is a Preconditioner.
template <class T>
const PreconditionerState<T>* as_preconditioner(const linalg::LinearOperator<T>& m) {
  return dynamic_cast<const PreconditionerState<T>*>(&m.implementation());
}

void validate(const linalg::PrecondOptions& options);

}  // namespace cusk::detail
