#include <cusk/c_mpi.h>
#include <cusk/distributed.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/ranks_of.hpp>

#include "matrix.hpp"

using namespace cusk;
using namespace cusk::detail;
using namespace cusk::detail::c;

namespace {

template <class T>
class TypedMatrix final : public DistributedMatrix {
 public:
  TypedMatrix(MPI_Comm communicator, const distributed::Matrix<T>& a)
      : a_(a), space_{mpi::ranks_of(communicator), a.shape(), a.rows().first, a.columns().first} {}

  const Space& space() const override { return space_; }
  AnyOperator as_operator() const override { return a_; }
  csr::Matrix local_rows() const override { return a_.local_rows().untyped(); }
  void set_values(const UntypedArray& values) const override {
    a_.set_values(Array<const T>(values));
  }

 private:
  distributed::Matrix<T> a_;
  Space space_;
};

template <class T>
std::shared_ptr<Matrix> distributed_over(MPI_Comm communicator, Matrix rows,
                                         const distributed::Matrix<T>& a) {
  rows.distribute_as(std::make_shared<TypedMatrix<T>>(communicator, a), a.columns().count);
  return std::make_shared<Matrix>(std::move(rows));
}

// No rank gets a handle unless all do.
template <class Make>
cusk_status create(const char* function, cusk_matrix* matrix, MPI_Comm communicator,
                   const Make& make) {
  if (matrix != nullptr) *matrix = nullptr;
  return guarded(function, [&] {
    std::shared_ptr<Matrix> made;
    distributed::together(communicator, [&] {
      not_null(matrix, "matrix");
      made = make();
    });
    *matrix = matrices().add(made);
  });
}

template <class Work>
cusk_status with_vector(const char* function, cusk_array vector, MPI_Comm communicator,
                        const Work& work) {
  return guarded(function, [&] {
    distributed::together(communicator, [&] {
      const UntypedArray own = lend("vector", vector, Device::current()).array;
      require_scalars(own.dtype, "vector");
      work(own);
    });
  });
}

std::string name_or(const char* name, const char* usual) {
  return name != nullptr && *name != '\0' ? name : usual;
}

}  // namespace

cusk_status cusk_set_device_mpi(MPI_Comm communicator) {
  std::string name;
  const cusk_status status =
      guarded(__func__, [&] { name = to_string(distributed::device_for(communicator)); });
  return status == CUSK_SUCCESS ? cusk_set_device(name.c_str()) : status;
}

cusk_status cusk_matrix_create_csr_mpi(cusk_matrix* matrix, MPI_Comm communicator,
                                       int64_t first_row, int64_t rows, int64_t columns,
                                       cusk_array indptr, cusk_array indices, cusk_array values,
                                       int base) {
  return create(__func__, matrix, communicator, [&] {
    const Device device = Device::current();
    const Matrix own = import_csr({Shape(rows, columns), lend("indptr", indptr, device),
                                   lend("indices", indices, device), lend("values", values, device),
                                   base, device});
    const auto state = mpi::new_matrix(communicator, first_row - base, own.entries(), {});
    return with_scalar_type(own.dtype(), [&]<class T>(T /*type*/) {
      return distributed_over(communicator, own, distributed::Matrix<T>(state));
    });
  });
}

cusk_status cusk_even_share_mpi(MPI_Comm communicator, int64_t total, int64_t* first,
                                int64_t* count) {
  return guarded(__func__, [&] {
    const distributed::Range own = distributed::even_share(communicator, total);
    *not_null(first, "first") = own.first;
    *not_null(count, "count") = own.count;
  });
}

cusk_status cusk_matrix_read_mpi(cusk_matrix* matrix, MPI_Comm communicator, const char* path,
                                 const char* name, cusk_type type) {
  return create(__func__, matrix, communicator, [&] {
    const DType dtype = dtype_from(type, "the matrix");
    require_scalars(dtype, "the matrix");
    return with_scalar_type(dtype, [&]<class T>(T /*type*/) {
      const auto a = distributed::load_matrix<T>(communicator, not_null(path, "path"),
                                                 {.name = name_or(name, "")});
      return distributed_over(communicator, Matrix(a.local_rows().untyped()), a);
    });
  });
}

cusk_status cusk_vector_read_mpi(cusk_array vector, MPI_Comm communicator, const char* path,
                                 const char* name) {
  return with_vector(__func__, vector, communicator, [&](const UntypedArray& own) {
    const distributed::Range rows{mpi::items_before(communicator, own.size()), own.size()};
    const UntypedArray part =
        mpi::load_rows(communicator, not_null(path, "path"), own.dtype,
                       {.name = name_or(name, ""), .rows = rows, .device = own.buffer.device()});
    if (part.size() != own.size()) {
      throw ShapeError(fmt::format("{} has several columns, but a vector has one", path));
    }
    assign(own, reshape(part, own.shape));
  });
}

cusk_status cusk_vector_write_mpi(cusk_array vector, MPI_Comm communicator, const char* path,
                                  const char* name) {
  return with_vector(__func__, vector, communicator, [&](const UntypedArray& own) {
    mpi::save_rows(communicator, not_null(path, "path"), name_or(name, "x"), own);
  });
}
