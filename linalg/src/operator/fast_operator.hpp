#pragma once

#include <functional>
#include <optional>

#include <cusk/internal/csr_values.hpp>

#include "operator/operator.hpp"

namespace cusk::detail {

/// The operator that an iteration multiplies with: a packed snapshot, where there can be one.
template <class T>
class FastOperator {
 public:
  using Apply = std::function<void(const Array<const T>&, const Array<T>&)>;

  /// Without `packs`, it reads a sparse matrix's own arrays.
  explicit FastOperator(const linalg::LinearOperator<T>& a, bool packs = true);
  explicit FastOperator(const SparseOperator<T>& a);
  FastOperator(const Shape& shape, Device device, Apply apply, bool recordable);

  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }
  bool recordable() const { return recordable_; }
  void apply(const Array<const T>& x, const Array<T>& y) const { apply_(x, y); }

  /// For kernels that fuse the product with their own work; null if it cannot be fused.
  const SlicedMatrix<T>* sliced() const;

  /// Follows `a`. After Change::pattern this object must be made anew.
  Change refresh(const Operator<T>& a) const;

 private:
  Shape shape_;
  Device device_;
  std::optional<sparse::Packed<T>> packed_;
  Apply apply_;
  bool recordable_ = true;
};

/// A^H. For a sparse matrix that is a copy, and the way to refresh it.
template <class T>
class Adjoint {
 public:
  explicit Adjoint(const linalg::LinearOperator<T>& a);

  const Operator<T>& exact() const { return exact_.implementation(); }
  const FastOperator<T>& fast() const { return fast_; }

  /// For a sparse matrix of the same pattern.
  void refresh(const SparseOperator<T>& a) const;

 private:
  std::optional<csr::Traced> traced_;
  linalg::LinearOperator<T> exact_;
  FastOperator<T> fast_;
};

}  // namespace cusk::detail
