#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk::detail {
template <class T>
class Operator;
}

namespace cusk::linalg {

struct OperatorOptions {
  Device device = Device::current();

  /// Promises that `matvec` submits the same work to Stream::current() at every call, and does
  /// nothing else. On a GPU, a solver then records it once and replays it without the host.
  bool recordable = false;
};

/// A sparse matrix, or a function that multiplies with one, as a shared handle.
template <detail::Scalar T>
class LinearOperator {
 public:
  using value_type = T;

  /// Writes A x into y, with `y.assign(...)` or a kernel on Stream::current(). Both are
  /// contiguous, on the operator's device, and do not overlap.
  using Matvec = std::function<void(const Array<const T>& x, const Array<T>& y)>;

  /// Shares the matrix's arrays.
  template <class Index>
  LinearOperator(const sparse::Csr<T, Index>& matrix);

  LinearOperator(const Shape& shape, Matvec matvec, const OperatorOptions& options = {});

  // Moving copies the handle, so the source stays usable.
  LinearOperator(const LinearOperator&) = default;
  LinearOperator& operator=(const LinearOperator&) = default;

  const Shape& shape() const { return shape_; }
  std::int64_t shape(int axis) const { return shape_[axis]; }
  Device device() const { return device_; }

  /// A x, in a new array.
  template <ArrayLikeOf<T> X>
  Array<T> matvec(X&& x) const {
    return checked_matvec(std::forward<X>(x).eval());
  }

  // For cusk's own modules.
  const detail::Operator<T>& implementation() const { return *implementation_; }

 private:
  Array<T> checked_matvec(const Array<const T>& x) const;

  Shape shape_;
  Device device_;
  std::shared_ptr<const detail::Operator<T>> implementation_;
};

}  // namespace cusk::linalg

namespace cusk {

/// A x, in a new array.
template <detail::Scalar T, ArrayLikeOf<T> X>
Array<T> matmul(const linalg::LinearOperator<T>& a, X&& x) {
  return a.matvec(std::forward<X>(x));
}

}  // namespace cusk
