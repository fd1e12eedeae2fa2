#pragma once

#include <memory>
#include <optional>

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk::detail {

template <class T>
class SparseOperator;

/// What lies behind a LinearOperator. Vectors are contiguous, and outputs overlap no input.
template <class T>
class Operator {
 public:
  Operator(const Shape& shape, Device device) : shape_(shape), device_(device) {}
  virtual ~Operator() = default;

  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }

  virtual void apply(const Array<const T>& x, const Array<T>& y) const = 0;

  /// r = b - A x, as accurately as the operator allows.
  virtual void residual(const Array<const T>& x, const Array<const T>& b, const Array<T>& r) const;

  virtual bool recordable() const { return true; }

  /// Whether it is a user's, and so perhaps not even linear.
  virtual bool is_function() const { return false; }

  /// Null if it is not known.
  virtual std::shared_ptr<const Operator> adjoint() const { return nullptr; }

  /// The entries, or null if they are not known. A dense matrix is given a full pattern.
  virtual std::shared_ptr<const SparseOperator<T>> matrix() const { return nullptr; }

  /// Null unless it is stored so.
  virtual const SparseOperator<T>* as_sparse() const { return nullptr; }

  /// The factors, if it only scales each element.
  virtual std::optional<Array<T>> as_diagonal() const { return std::nullopt; }

  /// Changes when a recording of apply() has gone out of date.
  virtual int64_t generation() const { return 0; }

 protected:
  void reshape(const Shape& shape, Device device) {
    shape_ = shape;
    device_ = device;
  }

 private:
  Shape shape_;
  Device device_;
};

template <class T>
class SparseOperator : public Operator<T> {
 public:
  using Operator<T>::Operator;
  const SparseOperator* as_sparse() const final { return this; }

  virtual csr::Matrix entries() const = 0;
  virtual sparse::Packed<T> pack() const = 0;
  virtual Change refresh(const sparse::Packed<T>& packed) const = 0;
  virtual std::optional<Coordinates> find_non_finite() const = 0;

  /// Beyond what rounding explains.
  virtual std::optional<Coordinates> find_non_hermitian() const = 0;
};

/// Shares the arrays.
template <class T>
std::shared_ptr<const SparseOperator<T>> sparse_operator(const csr::Matrix& a);

template <class T>
std::shared_ptr<const Operator<T>> dense_operator(const Array<const T>& a, bool conjugated);

}  // namespace cusk::detail
