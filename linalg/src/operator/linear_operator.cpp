#include <optional>

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/internal/operator.hpp>
#include <cusk/internal/overlap.hpp>

#include "base/vector_kernels.hpp"

namespace cusk {
namespace detail {
namespace {

template <class T>
class FunctionOperator final : public Operator {
 public:
  using Matvec = typename linalg::LinearOperator<T>::Matvec;
  FunctionOperator(const Shape& shape, Matvec matvec, Matvec rmatvec,
                   const linalg::OperatorOptions& options)
      : Operator(shape, dtype_of<T>(), options.device),
        matvec_(std::move(matvec)),
        rmatvec_(std::move(rmatvec)),
        options_(options) {}

  void apply(const Vector& x, const Vector& y) const override {
    // The callback's own temporaries then land on the right device.
    const DeviceScope on(options_.device);
    // Borrowed, so that `y = ...` on a copy of the handle throws instead of losing the product.
    const auto borrowed = Array<T>::borrow(y.out<T>(), y.shape, y.device());
    // Asking for the address orders the current stream with any that the callback uses.
    borrowed.data();
    matvec_.call(Array<const T>(x), borrowed);
    borrowed.data();
  }

  // On the CPU a callback's own loops run at once, and no recording would see them.
  bool recordable() const override { return options_.recordable && options_.device.is_cuda(); }
  bool is_function() const override { return true; }

  std::shared_ptr<const Operator> adjoint() const override {
    if (!rmatvec_.call) return nullptr;
    return std::make_shared<FunctionOperator>(Shape(this->shape()[1], this->shape()[0]), rmatvec_,
                                              matvec_, options_);
  }

 private:
  Matvec matvec_, rmatvec_;
  linalg::OperatorOptions options_;
};

// Looks its matrix up at each call, so that no residual is that of old values.
class FollowingOperator final : public SparseOperator {
 public:
  explicit FollowingOperator(const csr::SharedCurrent& current)
      : FollowingOperator(current->get(), current) {}

  csr::Matrix entries() const override { return current_->get(); }
  int64_t generation() const override { return current_->version(); }

 private:
  FollowingOperator(const csr::Matrix& first, csr::SharedCurrent current)
      : SparseOperator(first.shape, first.data.dtype, first.device()),
        current_(std::move(current)) {}

  csr::SharedCurrent current_;
};

void require_matrix_shape(const Shape& shape) {
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    throw ShapeError(fmt::format("{} is not the shape of an operator", to_string(shape)));
  }
}

}  // namespace

void Operator::residual(const Vector& x, const Vector& b, const Vector& r) const {
  apply(x, r);
  add_scaled(b, -1, r, r);
}

void require_one_process(const Operator& a, std::string_view name) {
  if (!a.space().is_distributed()) return;
  throw ValueError(
      fmt::format("{} is distributed over ranks, which only the Krylov solvers take", name));
}

SharedOperator adjoint_of(const Operator& a) {
  SharedOperator adjoint;
  a.space().together([&] { adjoint = a.adjoint(); });
  if (!adjoint) throw ValueError("this operator has no rmatvec, so its adjoint is not known");
  return adjoint;
}

}  // namespace detail

namespace linalg {

template <detail::Scalar T>
LinearOperator<T> LinearOperator<T>::following(const detail::csr::SharedCurrent& matrix) {
  return {detail::Unchecked{}, std::make_shared<detail::FollowingOperator>(matrix)};
}

template <detail::Scalar T>
LinearOperator<T>::LinearOperator(const Shape& shape, Matvec matvec, Matvec rmatvec,
                                  const OperatorOptions& options) {
  detail::require_matrix_shape(shape);
  if (!matvec.call) throw ValueError("an operator needs a matvec function");
  implementation_ = std::make_shared<detail::FunctionOperator<T>>(shape, std::move(matvec),
                                                                  std::move(rmatvec), options);
}

template <detail::Scalar T>
LinearOperator<T> LinearOperator<T>::from_dense(const Array<const T>& matrix) {
  detail::require_matrix_shape(matrix.shape());
  return {detail::Unchecked{}, detail::dense_operator(matrix.untyped(), false)};
}

template <detail::Scalar T>
const Shape& LinearOperator<T>::shape() const {
  return implementation_->shape();
}

template <detail::Scalar T>
Device LinearOperator<T>::device() const {
  return implementation_->device();
}

// One call across ranks, so that a failure to evaluate x reaches them all.
template <detail::Scalar T>
Array<T> LinearOperator<T>::new_product(const std::function<void(const Array<T>&)>& fill) const {
  std::optional<Array<T>> y;
  implementation_->space().together([&] { fill(y.emplace(empty<T>(shape(0), device()))); });
  return *y;
}

template <detail::Scalar T>
void LinearOperator<T>::matvec(const Array<const T>& x, const Array<T>& y) const {
  implementation_->space().together([&] {
    detail::require_vector_for(shape(), device(), "x", x.untyped(), shape(1));
    detail::require_vector_for(shape(), device(), "y", y.untyped(), shape(0));
    detail::prepare_to_write(y.untyped());
    const bool is_direct = y.is_contiguous() && !detail::may_overlap(x.untyped(), y.untyped());
    const Array<T> result = is_direct ? y : empty<T>(y.shape(), device());
    implementation_->apply(ascontiguousarray(x), result);
    if (!is_direct) y.assign(result);
  });
}

template <detail::Scalar T>
LinearOperator<T> LinearOperator<T>::adjoint() const {
  return {detail::Unchecked{}, detail::adjoint_of(*implementation_)};
}

}  // namespace linalg

#define CUSK_INSTANTIATE(T) template class linalg::LinearOperator<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk
