#pragma once

#include <cusk/linalg/preconditioner.hpp>

#include "precond/approximation.hpp"

namespace cusk::detail {

/// What lies behind a Preconditioner.
template <class T>
class PreconditionerState final : public Operator<T> {
 public:
  /// With `definite`, Jacobi takes the diagonal's magnitudes.
  PreconditionerState(const Operator<T>& a, linalg::Precond kind,
                      const linalg::PrecondOptions& options, bool definite = false);

  void update(const Operator<T>& a);
  linalg::Precond kind() const { return kind_; }

  void apply(const Array<const T>& x, const Array<T>& y) const override { current().apply(x, y); }
  std::optional<Array<T>> as_diagonal() const override { return current().as_diagonal(); }
  int64_t generation() const override { return generation_; }

 private:
  const Approximation<T>& current() const;
  ApproximationPointer<T> make(const SparseOperator<T>& a) const;

  linalg::Precond kind_;
  linalg::PrecondOptions options_;
  bool definite_;
  ApproximationPointer<T> approximation_;
  int64_t generation_ = 0;
};

void validate(const linalg::PrecondOptions& options);

}  // namespace cusk::detail
