#include "matrix.hpp"

#include <cusk/internal/csr_indices.hpp>

namespace cusk::detail::c {

Matrix::Matrix(csr::Matrix entries, csr::SharedAssembly plan, std::int64_t planned_values)
    : entries_(std::move(entries)),
      plan_(std::move(plan)),
      given_values_(plan_ ? planned_values : entries_.nnz()),
      was_shared_(entries_.data.buffer.is_borrowed()),
      info_{.rows = entries_.rows(),
            .columns = entries_.columns(),
            .nnz = entries_.nnz(),
            .type = type_code(dtype()),
            .index_type = type_code(entries_.index_type()),
            .gpu = device().index(),
            .shares_values = was_shared_ ? 1 : 0,
            .first_row = 0,
            .all_rows = entries_.rows()} {}

void Matrix::distribute_as(std::shared_ptr<const DistributedMatrix> distributed,
                           std::int64_t own_columns) {
  entries_ = csr::without_entries({entries_.rows(), own_columns}, dtype(), csr::int32, device());
  distributed_ = std::move(distributed);
  info_.shares_values = 0;
  info_.first_row = distributed_->space().first_row;
  info_.all_rows = distributed_->space().whole[0];
}

void Matrix::require_entries() const {
  if (is_function()) throw ValueError("the matrix is a function, and so has no entries");
}

csr::Matrix Matrix::entries() const {
  require_entries();
  return distributed_ ? distributed_->local_rows() : entries_;
}

void Matrix::set_values(const Lent& values) {
  require_entries();
  values.require_type(dtype());
  values.require_size(given_values_, "as many as the matrix was made with");
  if (distributed_) {
    UntypedArray sorted = values.on(device());
    if (plan_) {
      const csr::Matrix rows{csr::pattern_of(*plan_), allocate(dtype(), info_.nnz, device())};
      csr::assemble(*plan_, sorted, rows, false);
      sorted = rows.data;
    }
    distributed_->set_values(sorted);
  } else if (plan_) {
    csr::assemble(*plan_, values.on(device()), entries_, false);
  } else if (was_shared_) {
    // The values so far may be the caller's, which are not ours to write.
    entries_.data = values.kept_on(device());
    info_.shares_values = entries_.data.buffer.is_borrowed() ? 1 : 0;
  } else {
    assign(entries_.data, values.array);
  }
  ++version_;
}

Handles<cusk_matrix, Matrix>& matrices() {
  static auto* const instance = new Handles<cusk_matrix, Matrix>("matrix");
  return *instance;
}

namespace {

void require_room_for(const Lent& target, std::int64_t largest) {
  target.require_indices();
  if (target.array.dtype == csr::int32 && largest > INT32_MAX) {
    throw OverflowError(fmt::format("{} is int32, and cannot hold {}", target.name, largest));
  }
}

void export_indices(const Lent& target, const UntypedArray& indices, int base) {
  const UntypedArray shifted = allocate(target.array.dtype, indices.shape, indices.buffer.device());
  csr::copy_indices(shifted, indices, {}, base);
  assign(target.array, shifted);
}

void export_csr(const csr::Matrix& a, const Lent& indptr, const Lent& indices, const Lent& values,
                int base) {
  require_base(base);
  require_room_for(indptr, a.nnz() + base);
  require_room_for(indices, a.columns() - 1 + base);
  values.require_type(a.data.dtype);
  indptr.require_size(a.rows() + 1, "one more than the rows");
  indices.require_size(a.nnz(), "one for each entry");
  values.require_size(a.nnz(), "one for each entry");
  export_indices(indptr, a.indptr, base);
  export_indices(indices, a.indices, base);
  assign(values.array, a.data);
}

void multiply(const Matrix& a, const Lent& x, const Lent& y) {
  const DType dtype = a.dtype();
  x.require_type(dtype);
  y.require_type(dtype);
  x.require_size(a.shape()[1], "one for each column");
  y.require_size(a.shape()[0], "one for each row");
  const bool is_there = y.array.buffer.device() == a.device();
  const UntypedArray product = is_there ? y.array : allocate(dtype, a.shape()[0], a.device());
  with_scalar_type(dtype, [&]<class T>(T /*type*/) {
    a.as_operator<T>().matvec(Array<const T>(x.on(a.device())), Array<T>(product));
  });
  if (!is_there) assign(y.array, product);
}

}  // namespace
}  // namespace cusk::detail::c

using namespace cusk;
using namespace cusk::detail::c;

cusk_status cusk_matrix_create_csr(cusk_matrix* matrix, int64_t rows, int64_t columns,
                                   cusk_array indptr, cusk_array indices, cusk_array values,
                                   int base) {
  return guarded(__func__, [&] {
    *not_null(matrix, "matrix") = nullptr;
    const Device device = Device::current();
    *matrix = matrices().add(std::make_shared<Matrix>(import_csr(
        {Shape(rows, columns), lend("indptr", indptr, device), lend("indices", indices, device),
         lend("values", values, device), base, device})));
  });
}

cusk_status cusk_matrix_create_coo(cusk_matrix* matrix, int64_t rows, int64_t columns,
                                   cusk_array row_indices, cusk_array column_indices,
                                   cusk_array values, int base) {
  return guarded(__func__, [&] {
    *not_null(matrix, "matrix") = nullptr;
    const Device device = Device::current();
    *matrix = matrices().add(std::make_shared<Matrix>(
        import_coo({Shape(rows, columns), lend("row_indices", row_indices, device),
                    lend("column_indices", column_indices, device), lend("values", values, device),
                    base, device})));
  });
}

cusk_status cusk_matrix_set_values(cusk_matrix matrix, cusk_array values) {
  return guarded(__func__, [&] {
    const auto a = matrices().at(matrix);
    a->space().together([&] { a->set_values(lend("values", values, a->device())); });
  });
}

cusk_status cusk_matrix_get_info(cusk_matrix matrix, const cusk_matrix_info** info) {
  return guarded(__func__, [&] {
    *not_null(info, "info") = nullptr;
    *info = &matrices().at(matrix)->info();
  });
}

cusk_status cusk_matrix_get_csr(cusk_matrix matrix, cusk_array indptr, cusk_array indices,
                                cusk_array values, int base) {
  return guarded(__func__, [&] {
    const auto a = matrices().at(matrix);
    const Device device = a->device();
    export_csr(a->entries(), lend("indptr", indptr, device), lend("indices", indices, device),
               lend("values", values, device), base);
  });
}

cusk_status cusk_matrix_multiply(cusk_matrix matrix, cusk_array x, cusk_array y) {
  return guarded(__func__, [&] {
    const auto a = matrices().at(matrix);
    a->space().together(
        [&] { multiply(*a, lend("x", x, a->device()), lend("y", y, a->device())); });
  });
}

cusk_status cusk_matrix_destroy(cusk_matrix matrix) {
  return guarded(__func__, [&] { matrices().remove(matrix); });
}
