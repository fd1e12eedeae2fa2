#pragma once

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/space.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/sparse/assembly.hpp>

#include "arrays.hpp"
#include "handles.hpp"

namespace cusk::detail::c {

/// A distributed::Matrix, behind what a library without MPI can know of it.
class DistributedMatrix {
 public:
  virtual ~DistributedMatrix() = default;

  /// It has its ranks even if there is only one.
  virtual const Space& space() const = 0;

  virtual AnyOperator as_operator() const = 0;
  virtual csr::Matrix local_rows() const = 0;
  virtual void set_values(const UntypedArray& values) const = 0;
};

/// A canonical matrix that takes new values in the order in which the caller gave the first.
class Matrix {
 public:
  /// `plan` is null if that order is the matrix's own.
  explicit Matrix(csr::Matrix entries, csr::SharedAssembly plan = nullptr,
                  std::int64_t planned_values = 0);

  /// One that is known only by its products.
  template <class T>
  explicit Matrix(const linalg::LinearOperator<T>& function)
      : Matrix(
            csr::without_entries(function.shape(), dtype_of<T>(), csr::int32, function.device())) {
    function_ = function;
  }

  /// Hands its rows over to a matrix across ranks that was made from them.
  void distribute_as(std::shared_ptr<const DistributedMatrix> distributed,
                     std::int64_t own_columns);

  Space space() const { return distributed_ ? distributed_->space() : Space{}; }

  /// The lengths of b and x.
  const Shape& shape() const { return entries_.shape; }

  /// Throws ValueError for a function.
  csr::Matrix entries() const;

  template <class T>
  linalg::LinearOperator<T> as_operator() const {
    if (is_function()) return {Unchecked{}, function_.held};
    if (distributed_) return {Unchecked{}, distributed_->as_operator().held};
    if (entries_.index_type().bytes == 4) return sparse::Csr<T, std::int32_t>(entries_);
    return sparse::Csr<T, std::int64_t>(entries_);
  }

  AnyOperator as_any_operator() const {
    return with_scalar_type(dtype(),
                            [this]<class T>(T /*type*/) { return AnyOperator(as_operator<T>()); });
  }

  DType dtype() const { return entries_.data.dtype; }
  Device device() const { return entries_.device(); }
  const cusk_matrix_info& info() const { return info_; }

  /// Counts the calls of set_values.
  std::int64_t version() const { return version_; }

  void set_values(const Lent& values);

 private:
  bool is_function() const { return function_.held != nullptr; }
  void require_entries() const;

  csr::Matrix entries_;  // Left empty for a function, and once it is distributed.
  AnyOperator function_;
  std::shared_ptr<const DistributedMatrix> distributed_;
  csr::SharedAssembly plan_;
  std::int64_t given_values_;
  bool was_shared_;
  std::int64_t version_ = 0;
  cusk_matrix_info info_;
};

Handles<cusk_matrix, Matrix>& matrices();

void require_base(int base);

/// The arguments of cusk_matrix_create_csr or _coo, with indptr as `rows` for the former.
struct GivenMatrix {
  Shape shape;
  Lent rows, columns, values;
  int base = 0;
  Device device = Device::cpu();
};

Matrix import_csr(const GivenMatrix& given);
Matrix import_coo(const GivenMatrix& given);

}  // namespace cusk::detail::c
