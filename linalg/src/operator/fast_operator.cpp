#include "operator/fast_operator.hpp"

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/products.hpp>

namespace cusk::detail {
namespace {

template <class T>
std::optional<csr::Traced> traced_transpose(const Operator<T>& a) {
  if (a.as_sparse() == nullptr) return std::nullopt;
  return csr::transposed(a.as_sparse()->entries());
}

template <class T>
linalg::LinearOperator<T> adjoint_of(const linalg::LinearOperator<T>& a,
                                     const std::optional<csr::Traced>& traced) {
  if (!traced) return a.adjoint();
  const UntypedArray values = a.implementation().as_sparse()->entries().data;
  return {Unchecked{}, sparse_operator<T>(csr::combined(csr::Op::conjugate, traced->pattern,
                                                        {values, traced->source}))};
}

}  // namespace

template <class T>
FastOperator<T>::FastOperator(const linalg::LinearOperator<T>& a, bool packs)
    : FastOperator(
          a.shape(), a.device(),
          [a](const Array<const T>& x, const Array<T>& y) { a.implementation().apply(x, y); },
          a.implementation().recordable()) {
  const SparseOperator<T>* sparse = a.implementation().as_sparse();
  if (packs && sparse != nullptr) *this = FastOperator(*sparse);
}

template <class T>
FastOperator<T>::FastOperator(const SparseOperator<T>& a)
    : shape_(a.shape()),
      device_(a.device()),
      packed_(a.pack()),
      apply_([packed = *packed_](const Array<const T>& x, const Array<T>& y) {
        multiply(packed, x, y);
      }) {}

template <class T>
FastOperator<T>::FastOperator(const Shape& shape, Device device, Apply apply, bool recordable)
    : shape_(shape), device_(device), apply_(std::move(apply)), recordable_(recordable) {}

template <class T>
const SlicedMatrix<T>* FastOperator<T>::sliced() const {
  return packed_ ? std::get_if<SlicedMatrix<T>>(&packed_->state().storage) : nullptr;
}

template <class T>
Change FastOperator<T>::refresh(const Operator<T>& a) const {
  return packed_ && a.as_sparse() != nullptr ? a.as_sparse()->refresh(*packed_) : Change::pattern;
}

template <class T>
Adjoint<T>::Adjoint(const linalg::LinearOperator<T>& a)
    : traced_(traced_transpose(a.implementation())),
      exact_(adjoint_of(a, traced_)),
      fast_(exact_) {}

template <class T>
void Adjoint<T>::refresh(const SparseOperator<T>& a) const {
  csr::combine(csr::Op::conjugate, exact().as_sparse()->entries().data,
               {a.entries().data, traced_.value().source});
  fast_.refresh(exact());
}

#define CUSK_INSTANTIATE(T)       \
  template class FastOperator<T>; \
  template class Adjoint<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
