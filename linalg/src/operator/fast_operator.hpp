#pragma once

#include <functional>
#include <optional>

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

}  // namespace cusk::detail
