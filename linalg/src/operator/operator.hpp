#pragma once

#include <memory>
#include <optional>

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/internal/space.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk::detail {

template <class T>
class SparseOperator;
template <class T>
class SpreadOperator;

/// What lies behind a LinearOperator. Vectors are contiguous, and outputs overlap no input.
template <class T>
class Operator {
 public:
  Operator(const Shape& shape, Device device, Space space = {})
      : shape_(shape), device_(device), space_(std::move(space)) {}
  virtual ~Operator() = default;

  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }
  const Space& space() const { return space_; }

  /// With all ranks' rows and columns.
  const Shape& whole_shape() const { return space_.is_spread() ? space_.whole : shape_; }
  bool is_square() const { return whole_shape()[0] == whole_shape()[1]; }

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
  virtual const SpreadOperator<T>* as_spread() const { return nullptr; }

  /// The factors, if it only scales each element.
  virtual std::optional<Array<T>> as_diagonal() const { return std::nullopt; }

  /// Changes when a recording of apply() has gone out of date.
  virtual int64_t generation() const { return 0; }

 protected:
  void take_shape_of(const Operator& other) {
    shape_ = other.shape_;
    device_ = other.device_;
    space_ = other.space_;
  }

 private:
  Shape shape_;
  Device device_;
  Space space_;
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

/// Throws ValueError if it is spread over ranks.
template <class T>
void require_one_process(const Operator<T>& a, std::string_view name) {
  if (!a.space().is_spread()) return;
  throw ValueError(std::string(name) + " is spread over ranks, which only the Krylov solvers take");
}

/// Shares the arrays.
template <class T>
std::shared_ptr<const SparseOperator<T>> sparse_operator(const csr::Matrix& a);

template <class T>
std::shared_ptr<const Operator<T>> dense_operator(const Array<const T>& a, bool conjugated);

}  // namespace cusk::detail
