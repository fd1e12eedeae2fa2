#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/distributed/ranks.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk {
namespace distributed {

struct MatrixOptions {
  detail::ByName by_name{};

  /// This rank's part of x, if the matrix is not square. By default an even share.
  std::optional<Range> columns = std::nullopt;
};

}  // namespace distributed

namespace detail::mpi {

struct MatrixState;
using SharedState = std::shared_ptr<MatrixState>;

/// `rows` need not have been checked.
SharedState new_matrix(MPI_Comm communicator, std::int64_t first_row, const csr::Matrix& rows,
                       const distributed::MatrixOptions& options);

Array<double> rigid_body_modes(MPI_Comm communicator, const UntypedArray& coordinates);

}  // namespace detail::mpi

namespace distributed {

/// A sparse matrix of which each rank holds consecutive rows, in the order of the ranks. A shared
/// handle. A vector beside it is an ordinary Array with this rank's part, and linalg::Solver takes
/// it like any other matrix.
template <detail::Scalar T>
class Matrix {
 public:
  using value_type = T;

  /// Copies this rank's rows, which have all the columns. A rank may have none. Waits.
  template <class Index>
  Matrix(MPI_Comm communicator, std::int64_t first_row, const sparse::Csr<T, Index>& rows,
         const MatrixOptions& options = {})
      : Matrix(detail::mpi::new_matrix(communicator, first_row, rows.untyped(), options)) {}

  /// The same from the arrays of Csr::borrow, with indices of either width, so that a fault in them
  /// is thrown on all ranks.
  Matrix(MPI_Comm communicator, std::int64_t first_row, const Shape& shape,
         const detail::csr::Integers& indptr, const detail::csr::Integers& indices,
         const Array<const T>& data, const MatrixOptions& options = {})
      : Matrix(detail::mpi::new_matrix(
            communicator, first_row,
            {detail::csr::Pattern{shape, indptr.array, indices.array}, data.untyped()}, options)) {}

  // Moving copies the handle, so the source stays usable.
  Matrix(const Matrix&) = default;
  Matrix& operator=(const Matrix&) = default;

  // These do not communicate.

  /// Of the whole matrix.
  const Shape& shape() const;
  std::int64_t shape(int axis) const { return shape()[axis]; }
  std::int64_t nnz() const;

  /// This rank's parts of b and of x.
  Range rows() const;
  Range columns() const;

  Device device() const;

  /// A copy of this rank's rows.
  sparse::Csr<T, std::int64_t> local_rows() const;

  /// Shares the matrix. Its shape counts this rank's rows and columns.
  operator linalg::LinearOperator<T>() const;

  /// Takes new values for this rank's rows, in the order of the first ones. Then update any Solver.
  void set_values(const Array<const T>& values) const;

  // For cusk's own modules.
  explicit Matrix(detail::mpi::SharedState state) : state_(std::move(state)) {}

 private:
  detail::mpi::SharedState state_;
};

template <class T, class Index>
Matrix(MPI_Comm, std::int64_t, sparse::Csr<T, Index>, MatrixOptions = {}) -> Matrix<T>;

/// This rank's rows of linalg::rigid_body_modes, from its own nodes. Rotations are about the centre
/// of all ranks' nodes.
template <ArrayLike Coordinates>
requires std::is_floating_point_v<typename std::remove_cvref_t<Coordinates>::value_type>
    Array<double> rigid_body_modes(MPI_Comm communicator, Coordinates&& coordinates) {
  return detail::mpi::rigid_body_modes(communicator,
                                       std::forward<Coordinates>(coordinates).eval().untyped());
}

}  // namespace distributed

/// This rank's part of A x, in a new array. Waits.
template <detail::Scalar T, ArrayLikeOf<T> X>
Array<T> matmul(const distributed::Matrix<T>& a, X&& x) {
  return linalg::LinearOperator<T>(a).matvec(std::forward<X>(x));
}

/// y = A x. They may overlap.
template <detail::Scalar T>
void matmul(const distributed::Matrix<T>& a, const std::type_identity_t<Array<const T>>& x,
            const Array<T>& y) {
  linalg::LinearOperator<T>(a).matvec(x, y);
}

}  // namespace cusk
