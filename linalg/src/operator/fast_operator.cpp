#include "operator/fast_operator.hpp"

namespace cusk::detail {

FastOperator::FastOperator(const SharedOperator& a, bool packs)
    : FastOperator(a->shape(), a->dtype(), a->device(), nullptr, a->recordable()) {
  space_ = a->space();
  if (packs && a->as_sparse() != nullptr) {
    packed_ = a->as_sparse()->pack();
    apply_ = [packed = packed_](const Vector& x, const Vector& y) { packed->apply(x, y); };
  } else {
    apply_ = [a](const Vector& x, const Vector& y) { a->apply(x, y); };
  }
}

FastOperator::FastOperator(const Shape& shape, const AdjointSlices& a)
    : FastOperator(
          shape, a.values.dtype, a.values.device(),
          [a](const Vector& x, const Vector& y) { a.apply(x, y); }, true) {
  adjoint_ = a;
}

FastOperator::FastOperator(const Shape& shape, DType dtype, Device device, Apply apply,
                           bool recordable)
    : shape_(shape),
      dtype_(dtype),
      device_(device),
      apply_(std::move(apply)),
      recordable_(recordable) {}

}  // namespace cusk::detail
