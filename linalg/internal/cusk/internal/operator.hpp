#pragma once

#include <memory>
#include <optional>
#include <variant>

#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/packed_state.hpp>
#include <cusk/internal/space.hpp>
#include <cusk/internal/vector.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk::detail {

class Halo;
class SparseOperator;
using SharedMatrix = std::shared_ptr<const SparseOperator>;

/// What lies behind a LinearOperator. Outputs overlap no input.
class Operator {
 public:
  Operator(const Shape& shape, DType dtype, Device device, Space space = {})
      : shape_(shape), dtype_(dtype), device_(device), space_(std::move(space)) {}
  virtual ~Operator() = default;

  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  Device device() const { return device_; }
  const Space& space() const { return space_; }

  /// With all ranks' rows and columns.
  const Shape& whole_shape() const { return space_.is_distributed() ? space_.whole : shape_; }
  bool is_square() const { return whole_shape()[0] == whole_shape()[1]; }

  /// Whether both take the same vectors, on the same ranks.
  bool has_shape_of(const Operator& other) const {
    return shape_ == other.shape_ && device_ == other.device_ && space_.ranks == other.space_.ranks;
  }

  virtual void apply(const Vector& x, const Vector& y) const = 0;

  /// r = b - A x, as accurately as the operator allows.
  virtual void residual(const Vector& x, const Vector& b, const Vector& r) const;

  virtual bool recordable() const { return true; }

  /// Whether it is a user's, and so perhaps not even linear.
  virtual bool is_function() const { return false; }

  /// Null if it is not known.
  virtual SharedOperator adjoint() const { return nullptr; }

  /// The entries, or null if they are not known. A dense matrix is given a full pattern.
  virtual SharedMatrix matrix() const { return nullptr; }

  /// Null unless it is stored so.
  virtual const SparseOperator* as_sparse() const { return nullptr; }

  /// The diagonal, if it only scales each element.
  virtual std::optional<Vector> as_diagonal() const { return std::nullopt; }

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
  DType dtype_;
  Device device_;
  Space space_;
};

/// A matrix in the sliced layout, or none.
using Slices = std::variant<std::monostate, const SlicedMatrix<float>*, const SlicedMatrix<double>*,
                            const SlicedMatrix<std::complex<float>>*,
                            const SlicedMatrix<std::complex<double>>*>;

/// A copy of a sparse matrix for fast products. All ranks make each call together.
class PackedMatrix {
 public:
  virtual ~PackedMatrix() = default;
  virtual void apply(const Vector& x, const Vector& y) const = 0;

  /// Takes new values, and returns the most that has changed on any rank. After Change::pattern
  /// the matrix must be packed anew.
  virtual Change refresh(const SparseOperator& a) = 0;

  /// Of the entries in this rank's own columns.
  virtual Slices slices() const = 0;

  /// The matrix again, for work that comes after its owner may have changed or freed it. Waits.
  virtual SharedMatrix unpacked() const = 0;
};

/// Everything follows from entries(), unless the rows lie on several ranks.
class SparseOperator : public Operator {
 public:
  using Operator::Operator;
  const SparseOperator* as_sparse() const final { return this; }

  virtual csr::Matrix entries() const = 0;

  /// The plan for other ranks' columns. Null in one process.
  virtual const Halo* halo() const { return nullptr; }

  /// The entries in this rank's own columns.
  virtual SharedMatrix own_block() const { return matrix(); }

  /// The same pattern with other values, of any scalar type.
  virtual SharedMatrix with_values(const UntypedArray& values) const;

  void apply(const Vector& x, const Vector& y) const override;
  void residual(const Vector& x, const Vector& b, const Vector& r) const override;
  SharedOperator adjoint() const override;
  SharedMatrix matrix() const override;

  virtual std::shared_ptr<PackedMatrix> pack() const;
  virtual std::optional<Coordinates> find_non_finite() const;

  /// Beyond what rounding explains.
  virtual std::optional<Coordinates> find_non_hermitian() const;
};

/// Throws ValueError if it is distributed.
void require_one_process(const Operator& a, std::string_view name);

/// Throws ValueError if it is not known.
SharedOperator adjoint_of(const Operator& a);

/// These share the arrays.
SharedMatrix sparse_operator(const csr::Matrix& a);
SharedOperator dense_operator(const UntypedArray& a, bool conjugated);

}  // namespace cusk::detail
