#include "operator/fast_operator.hpp"

#include <cusk/internal/products.hpp>

namespace cusk::detail {

template <class T>
FastOperator<T>::FastOperator(const linalg::LinearOperator<T>& a, bool packs)
    : FastOperator(
          a.shape(), a.device(),
          [a](const Array<const T>& x, const Array<T>& y) { a.implementation().apply(x, y); },
          a.implementation().recordable(), a.implementation().space()) {
  const SparseOperator<T>* sparse = a.implementation().as_sparse();
  if (packs && sparse != nullptr) *this = FastOperator(*sparse);
}

template <class T>
FastOperator<T>::FastOperator(const SparseOperator<T>& a)
    : shape_(a.shape()),
      device_(a.device()),
      space_(a.space()),
      spread_(a.as_spread() != nullptr ? a.as_spread()->snapshot() : nullptr),
      packed_(spread_ ? spread_->own_block() : a.pack()),
      apply_([spread = spread_, packed = *packed_](const Array<const T>& x, const Array<T>& y) {
        return spread ? spread->apply(x, y) : multiply(packed, x, y);
      }),
      recordable_(a.recordable()) {}

template <class T>
FastOperator<T>::FastOperator(const Shape& shape, const MirroredMatrix<T>& a)
    : shape_(shape),
      device_(a.values.device()),
      mirrored_(a),
      apply_([a](const Array<const T>& x, const Array<T>& y) { a.apply(x, y); }) {}

template <class T>
FastOperator<T>::FastOperator(const Shape& shape, Device device, Apply apply, bool recordable,
                              Space space)
    : shape_(shape),
      device_(device),
      space_(std::move(space)),
      apply_(std::move(apply)),
      recordable_(recordable) {}

template <class T>
const SlicedMatrix<T>* FastOperator<T>::own_slices() const {
  return packed_ ? std::get_if<SlicedMatrix<T>>(&packed_->state().storage) : nullptr;
}

template <class T>
Change FastOperator<T>::refresh(const Operator<T>& a) const {
  if (a.space().ranks != space_.ranks) return Change::pattern;
  if (spread_) return spread_->refresh(*a.as_spread());
  return packed_ && a.as_sparse() != nullptr ? a.as_sparse()->refresh(*packed_) : Change::pattern;
}

#define CUSK_INSTANTIATE(T) template class FastOperator<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
