#pragma once

#include <functional>
#include <optional>

#include "operator/mirrored.hpp"
#include "operator/spread_operator.hpp"

namespace cusk::detail {

/// The operator that an iteration multiplies with: a packed snapshot, where there can be one.
template <class T>
class FastOperator {
 public:
  using Apply = std::function<void(const Array<const T>&, const Array<T>&)>;

  /// Without `packs`, it reads a sparse matrix's own arrays.
  explicit FastOperator(const linalg::LinearOperator<T>& a, bool packs = true);
  explicit FastOperator(const SparseOperator<T>& a);
  FastOperator(const Shape& shape, const MirroredMatrix<T>& a);
  FastOperator(const Shape& shape, Device device, Apply apply, bool recordable, Space space = {});

  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }
  const Space& space() const { return space_; }
  bool recordable() const { return recordable_; }
  void apply(const Array<const T>& x, const Array<T>& y) const { apply_(x, y); }

  /// For kernels that fuse the product with their own work; null if it cannot be fused.
  const SlicedMatrix<T>* sliced() const { return spread_ ? nullptr : own_slices(); }

  /// The same for an adjoint that reads A's values.
  const MirroredMatrix<T>* mirrored() const { return mirrored_ ? &*mirrored_ : nullptr; }

  /// Of the entries in this rank's own columns.
  const SlicedMatrix<T>* own_slices() const;

  /// Follows `a`. After Change::pattern this object must be made anew.
  Change refresh(const Operator<T>& a) const;

 private:
  Shape shape_;
  Device device_;
  Space space_;
  std::shared_ptr<SpreadSnapshot<T>> spread_;
  std::optional<sparse::Packed<T>> packed_;
  std::optional<MirroredMatrix<T>> mirrored_;
  Apply apply_;
  bool recordable_ = true;
};

}  // namespace cusk::detail
