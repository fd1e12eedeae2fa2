#pragma once

#include <optional>

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk::detail {

template <class T>
class MatrixOperator;

/// What lies behind a LinearOperator. Vectors are contiguous, and outputs overlap no input.
template <class T>
class Operator {
 public:
  virtual ~Operator() = default;

  virtual void apply(const Array<const T>& x, const Array<T>& y) const = 0;

  /// r = b - A x, as accurately as the operator allows.
  virtual void residual(const Array<const T>& x, const Array<const T>& b,
                        const Array<T>& r) const = 0;

  virtual bool recordable() const = 0;

  /// Null if the entries are not known.
  virtual const MatrixOperator<T>* as_matrix() const { return nullptr; }
};

/// An operator whose entries are stored.
template <class T>
class MatrixOperator : public Operator<T> {
 public:
  bool recordable() const final { return true; }
  const MatrixOperator* as_matrix() const final { return this; }

  virtual sparse::Packed<T> pack() const = 0;
  virtual Change refresh(const sparse::Packed<T>& packed) const = 0;
  virtual void diagonal(const Array<T>& diagonal) const = 0;
  virtual std::optional<Coordinates> find_non_finite() const = 0;
  virtual std::optional<Coordinates> find_non_hermitian(double tolerance) const = 0;
};

/// The operator that an iteration multiplies with: a packed snapshot, where there can be one.
template <class T>
class FastOperator {
 public:
  explicit FastOperator(const linalg::LinearOperator<T>& a);

  void apply(const Array<const T>& x, const Array<T>& y) const;
  bool recordable() const { return packed_ || callback_->implementation().recordable(); }

  /// For kernels that fuse the product with their own work; null if it cannot be fused.
  const SlicedMatrix<T>* sliced() const;

  /// Follows `a`. After Change::pattern this object must be made anew.
  Change refresh(const linalg::LinearOperator<T>& a) const;

 private:
  std::optional<sparse::Packed<T>> packed_;
  std::optional<linalg::LinearOperator<T>> callback_;
};

}  // namespace cusk::detail
