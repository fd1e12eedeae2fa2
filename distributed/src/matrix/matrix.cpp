#include <cusk/distributed/gallery.hpp>
#include <cusk/internal/gallery_share.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/operator.hpp>

#include "matrix/state.hpp"

namespace cusk {

Array<double> detail::mpi::rigid_body_modes(MPI_Comm communicator,
                                            const UntypedArray& coordinates) {
  const Space among{Communicator::of(communicator)};
  Array<double> modes;
  among.together([&] { modes = detail::rigid_body_modes(coordinates, among); });
  return modes;
}

namespace distributed {

using std::int64_t;

template <detail::Scalar T>
const Shape& Matrix<T>::shape() const {
  return state_->layout->space.whole;
}

template <detail::Scalar T>
int64_t Matrix<T>::nnz() const {
  return state_->layout->whole_nnz;
}

template <detail::Scalar T>
Range Matrix<T>::rows() const {
  return {state_->layout->space.first_row, state_->layout->pattern.rows()};
}

template <detail::Scalar T>
Range Matrix<T>::columns() const {
  return {state_->layout->space.first_column, state_->layout->own_columns()};
}

template <detail::Scalar T>
Device Matrix<T>::device() const {
  return state_->values.buffer.device();
}

template <detail::Scalar T>
sparse::Csr<T, int64_t> Matrix<T>::local_rows() const {
  return sparse::Csr<T, int64_t>(in_global_order(*state_));
}

// One rank has no ghosts, and so its rows are an ordinary matrix.
template <detail::Scalar T>
Matrix<T>::operator linalg::LinearOperator<T>() const {
  const bool is_alone = state_->layout->halo.ranks()->size() == 1;
  return {detail::Unchecked{}, is_alone ? detail::sparse_operator(state_->entries())
                                        : detail::distributed_operator(state_)};
}

template <detail::Scalar T>
void Matrix<T>::set_values(const Array<const T>& values) const {
  const detail::RowLayout& layout = *state_->layout;
  layout.space.together([&] {
    detail::require_vector_for(shape(), device(), "values", values.untyped(), layout.pattern.nnz());
    const Array<const T> given = ascontiguousarray(values);
    layout.space.any(false);  // No rank writes unless all can.
    reorder(detail::ColumnOrder::local, layout.pattern.indptr, state_->given_border,
            given.untyped(), state_->values);
    state_->stamp = detail::mpi::MatrixState::new_stamp();
  });
}

#define CUSK_INSTANTIATE(T) template class Matrix<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

Matrix<double> gallery::make(MPI_Comm communicator, std::string_view name, int64_t n,
                             Device device) {
  const auto ranks = detail::mpi::Communicator::of(communicator);
  detail::mpi::SharedState state;
  ranks->together([&] {
    ranks->require_same("the system", std::string(name) + ":" + std::to_string(n));
    Range own;
    const auto share = [&](int64_t rows) {
      own = even_share(communicator, rows);
      return std::pair(own.first, own.count);
    };
    const detail::csr::Matrix rows = detail::gallery_rows(name, n, {device, ranks->size(), share});
    state = detail::mpi::new_matrix(communicator, own.first, rows, {});
  });
  return Matrix<double>(state);
}

Array<double> gallery::rhs(Range rows, Device device) {
  return detail::gallery_rhs(rows.first, rows.count, device);
}

}  // namespace distributed
}  // namespace cusk
