#pragma once

#include <functional>
#include <optional>

#include <cusk/internal/operator.hpp>

#include "operator/adjoint_slices.hpp"

namespace cusk::detail {

/// The operator that an iteration multiplies with: a packed copy, where there can be one.
class FastOperator {
 public:
  using Apply = std::function<void(const Vector&, const Vector&)>;

  /// Without `packs`, it reads a sparse matrix's own arrays.
  explicit FastOperator(const SharedOperator& a, bool packs = true);
  template <class T>
  explicit FastOperator(const linalg::LinearOperator<T>& a, bool packs = true)
      : FastOperator(a.shared(), packs) {}

  FastOperator(const Shape& shape, const AdjointSlices& a);
  FastOperator(const Shape& shape, DType dtype, Device device, Apply apply, bool recordable);

  /// From a function of typed arrays.
  template <class T, class Typed>
  static FastOperator of(const Shape& shape, Device device, const Typed& apply,
                         bool recordable = false) {
    return {shape, dtype_of<T>(), device,
            [apply](const Vector& x, const Vector& y) { apply(Array<const T>(x), Array<T>(y)); },
            recordable};
  }

  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  Device device() const { return device_; }
  const Space& space() const { return space_; }
  bool recordable() const { return recordable_; }
  void apply(const Vector& x, const Vector& y) const { apply_(x, y); }

  /// New vectors like x and like y, whose elements are not set.
  Vector new_operand() const { return Vector::empty(dtype_, shape_[1], device_); }
  Vector new_product() const { return Vector::empty(dtype_, shape_[0], device_); }

  /// Null unless it is a packed sparse matrix.
  const std::shared_ptr<PackedMatrix>& packed() const { return packed_; }

  /// For kernels that fuse the product with their own work.
  bool is_sliced() const {
    return packed_ && !space_.is_distributed() && packed_->slices().index() != 0;
  }
  template <class T>
  const SlicedMatrix<T>& sliced() const {
    return *std::get<const SlicedMatrix<T>*>(packed_->slices());
  }

  /// The same for an adjoint that reads A's values. Null for any other operator.
  const AdjointSlices* adjoint_slices() const { return adjoint_ ? &*adjoint_ : nullptr; }

  /// Follows `a`. After Change::pattern this object must be made anew.
  Change refresh(const Operator& a) const {
    return packed_ && a.as_sparse() != nullptr ? packed_->refresh(*a.as_sparse()) : Change::pattern;
  }

 private:
  Shape shape_;
  DType dtype_;
  Device device_;
  Space space_;
  std::shared_ptr<PackedMatrix> packed_;
  std::optional<AdjointSlices> adjoint_;
  Apply apply_;
  bool recordable_ = true;
};

}  // namespace cusk::detail
