#pragma once

#include <complex>
#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/sparse/matmul.hpp>

namespace cusk::detail {
class Operator;
using SharedOperator = std::shared_ptr<const Operator>;

template <class T>
struct Matvec {
  Matvec(std::nullptr_t /*none*/) {}

  template <std::invocable<const Array<const T>&, Array<T>&> Writes>
  Matvec(Writes writes) {
    static_assert(!ArrayLike<std::invoke_result_t<Writes, const Array<const T>&, Array<T>&>>,
                  "a matvec that takes y must write into it: a returned array would be lost");
    const std::function<void(const Array<const T>&, Array<T>&)> given = std::move(writes);
    if (given) call = [given](const Array<const T>& x, Array<T> y) { given(x, y); };
  }

  template <std::invocable<const Array<const T>&> Returns>
  requires ArrayLike < std::invoke_result_t < Returns, const Array<const T>
  & >> Matvec(Returns returns)
      : call([returns = std::move(returns)](const Array<const T>& x, const Array<T>& y) mutable {
          const Array<const T> product = returns(x).eval();
          if (product.shape() != y.shape()) {
            throw ShapeError("matvec returned shape " + to_string(product.shape()) + ", not " +
                             to_string(y.shape()));
          }
          y.assign(product);
        }) {}

  std::function<void(const Array<const T>&, const Array<T>&)> call;
};

}  // namespace cusk::detail

namespace cusk::linalg {

struct OperatorOptions {
  detail::ByName by_name{};
  Device device = Device::current();

  /// Promises that `matvec` submits the same work to Stream::current() at every call, and does
  /// nothing else. On a GPU, a solver then records it once and replays it without the host.
  bool recordable = false;
};

/// A matrix, or a function that multiplies with one, as a shared handle.
template <detail::Scalar T>
class LinearOperator {
 public:
  using value_type = T;

  /// `matvec(x, y)` writes A x into y, with `y.assign(...)` or a kernel on Stream::current(). Both
  /// are contiguous, on the operator's device, and do not overlap. Or `matvec(x)` returns A x, at
  /// the price of a copy.
  using Matvec = detail::Matvec<T>;

  /// Shares the matrix's arrays, and follows `matrix` through `+=` and the like, but not `=`.
  template <class Index>
  LinearOperator(const sparse::Csr<T, Index>& matrix)
      : LinearOperator(following(matrix.follow())) {}

  /// Shares a dense matrix, of any strides.
  template <ArrayLikeOf<T> Dense>
  LinearOperator(
      Dense&& matrix)  // NOLINT(bugprone-forwarding-reference-overload): never an operator
      : LinearOperator(from_dense(std::forward<Dense>(matrix).eval())) {}

  /// Shares the values of a Coo, Csc or Bsr, and gathers them into CSR at each use.
  template <detail::OtherFormat Matrix>
  requires std::same_as<typename Matrix::value_type, T> LinearOperator(const Matrix& matrix)
      : LinearOperator(following(matrix.follow())) {}

  LinearOperator(const Shape& shape, Matvec matvec, const OperatorOptions& options = {})
      : LinearOperator(shape, std::move(matvec), nullptr, options) {}

  /// `rmatvec` multiplies with the adjoint, which least squares needs.
  LinearOperator(const Shape& shape, Matvec matvec, Matvec rmatvec,
                 const OperatorOptions& options = {});

  // Moving copies the handle, so the source stays usable.
  LinearOperator(const LinearOperator&) = default;
  LinearOperator& operator=(const LinearOperator&) = default;

  const Shape& shape() const;
  std::int64_t shape(int axis) const { return shape()[axis]; }
  Device device() const;

  /// A x, in a new array.
  template <ArrayLikeOf<T> X>
  Array<T> matvec(X&& x) const {
    return new_product([&](const Array<T>& y) { matvec(std::forward<X>(x), y); });
  }

  /// y = A x, for any views. They may overlap.
  void matvec(const Array<const T>& x, const Array<T>& y) const;

  /// A^H x. A sparse matrix is transposed at each call.
  template <ArrayLikeOf<T> X>
  Array<T> rmatvec(X&& x) const {
    return adjoint().matvec(std::forward<X>(x));
  }

  /// The conjugate transpose, which for a sparse matrix is a copy. Throws ValueError for a function
  /// without `rmatvec`.
  LinearOperator adjoint() const;

  // For cusk's own modules.
  LinearOperator(detail::Unchecked /*tag*/, detail::SharedOperator given)
      : implementation_(std::move(given)) {}
  const detail::Operator& implementation() const { return *implementation_; }
  const detail::SharedOperator& shared() const { return implementation_; }

 private:
  static LinearOperator following(const detail::csr::SharedCurrent& matrix);
  static LinearOperator from_dense(const Array<const T>& matrix);
  Array<T> new_product(const std::function<void(const Array<T>&)>& fill) const;

  detail::SharedOperator implementation_;
};

template <class Matrix>
LinearOperator(Matrix) -> LinearOperator<typename Matrix::value_type>;

}  // namespace cusk::linalg

namespace cusk {
namespace detail {

/// An operator of any scalar type, or none.
struct AnyOperator {
  AnyOperator() = default;

  template <class A, Scalar T = typename A::value_type>
  requires std::convertible_to<const A&, linalg::LinearOperator<T>> AnyOperator(const A& given)
      : held(linalg::LinearOperator<T>(given).shared()) {}

  SharedOperator held;
};

}  // namespace detail

/// A x, in a new array.
template <detail::Scalar T, ArrayLikeOf<T> X>
Array<T> matmul(const linalg::LinearOperator<T>& a, X&& x) {
  return a.matvec(std::forward<X>(x));
}

}  // namespace cusk
