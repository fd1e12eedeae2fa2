#include <fmt/core.h>

#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/products.hpp>

#include "operator/operator.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk {
namespace detail {
namespace {

template <class T, class Index>
class CsrOperator final : public MatrixOperator<T> {
 public:
  explicit CsrOperator(const sparse::Csr<T, Index>& a) : a_(a) {}

  void apply(const Array<const T>& x, const Array<T>& y) const override { multiply(a_, x, y); }
  void residual(const Array<const T>& x, const Array<const T>& b,
                const Array<T>& r) const override {
    detail::residual(a_, x, b, r);
  }
  sparse::Packed<T> pack() const override { return sparse::Packed<T>(a_); }
  Change refresh(const sparse::Packed<T>& packed) const override {
    return detail::refresh(packed, a_);
  }
  void diagonal(const Array<T>& diagonal) const override { diagonal.assign(a_.diagonal()); }
  std::optional<Coordinates> find_non_finite() const override { return find_non_finite_entry(a_); }
  std::optional<Coordinates> find_non_hermitian(double tolerance) const override {
    return find_non_hermitian_entry(a_, tolerance);
  }

 private:
  sparse::Csr<T, Index> a_;
};

template <class T>
class CallbackOperator final : public Operator<T> {
 public:
  using Matvec = typename linalg::LinearOperator<T>::Matvec;
  CallbackOperator(Matvec matvec, const linalg::OperatorOptions& options)
      : matvec_(std::move(matvec)), options_(options) {}

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    // The callback's own temporaries then land on the right device.
    const DeviceScope on(options_.device);
    // Borrowed, so that `y = ...` on a copy of the handle throws instead of losing the product.
    const auto borrowed = Array<T>::borrow(y.data(), y.shape(), y.device());
    // Asking for the address orders the current stream with any that the callback uses.
    borrowed.data();
    matvec_(x, borrowed);
    borrowed.data();
  }
  void residual(const Array<const T>& x, const Array<const T>& b,
                const Array<T>& r) const override {
    apply(x, r);
    subtract_from(b, r);
  }
  // On the CPU a callback's own loops run at once, and no recording would see them.
  bool recordable() const override { return options_.recordable && options_.device.is_cuda(); }

 private:
  Matvec matvec_;
  linalg::OperatorOptions options_;
};

}  // namespace

template <class T>
FastOperator<T>::FastOperator(const linalg::LinearOperator<T>& a) {
  if (const auto* matrix = a.implementation().as_matrix()) {
    packed_ = matrix->pack();
  } else {
    callback_ = a;
  }
}

template <class T>
void FastOperator<T>::apply(const Array<const T>& x, const Array<T>& y) const {
  if (packed_) {
    multiply(*packed_, x, y);
  } else {
    callback_->implementation().apply(x, y);
  }
}

template <class T>
const SlicedMatrix<T>* FastOperator<T>::sliced() const {
  return packed_ ? std::get_if<SlicedMatrix<T>>(&packed_->state().storage) : nullptr;
}

template <class T>
Change FastOperator<T>::refresh(const linalg::LinearOperator<T>& a) const {
  const auto* matrix = a.implementation().as_matrix();
  return packed_ && matrix != nullptr ? matrix->refresh(*packed_) : Change::pattern;
}

}  // namespace detail

namespace linalg {

template <detail::Scalar T>
template <class Index>
LinearOperator<T>::LinearOperator(const sparse::Csr<T, Index>& matrix)
    : shape_(matrix.shape()),
      device_(matrix.device()),
      implementation_(std::make_shared<detail::CsrOperator<T, Index>>(matrix)) {}

template <detail::Scalar T>
LinearOperator<T>::LinearOperator(const Shape& shape, Matvec matvec, const OperatorOptions& options)
    : shape_(shape), device_(options.device) {
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    throw ShapeError(fmt::format("{} is not the shape of an operator", to_string(shape)));
  }
  if (!matvec) throw ValueError("an operator needs a matvec function");
  implementation_ = std::make_shared<detail::CallbackOperator<T>>(std::move(matvec), options);
}

template <detail::Scalar T>
Array<T> LinearOperator<T>::checked_matvec(const Array<const T>& x) const {
  detail::require_vector_for(shape_, device_, "x", x.untyped(), shape_[1]);
  auto y = empty<T>(shape_[0], device_);
  implementation_->apply(ascontiguousarray(x), y);
  return y;
}

}  // namespace linalg

#define CUSK_INSTANTIATE_SCALAR(T)          \
  template class linalg::LinearOperator<T>; \
  template class detail::FastOperator<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_SCALAR)

#define CUSK_INSTANTIATE(T, Index) \
  template linalg::LinearOperator<T>::LinearOperator(const sparse::Csr<T, Index>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE)

}  // namespace cusk
