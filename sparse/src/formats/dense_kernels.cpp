#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/for_each.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {
namespace {

template <class K>
struct MarkNonzero {
  const K* dense;
  Indices marks;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { marks.set(k, dense[k] == K{} ? 0 : 1); }
};

template <class K>
struct MoveNonzero {
  const K* dense;
  int64_t width;
  Indices before, columns;
  K* values;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (before[k + 1] == before[k]) return;
    columns.set(before[k], k % width);
    values[before[k]] = dense[k];
  }
};

template <class K>
struct SpreadEntry {
  Indices rows, columns;
  const K* values;
  int64_t width;
  K* dense;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    dense[rows[k] * width + columns[k]] = values[k];
  }
};

}  // namespace

Matrix from_dense(const UntypedArray& dense, DType index_type) {
  validate_shape(dense.shape, index_type);
  const Device device = dense.buffer.device();
  const UntypedArray elements = contiguous(dense);
  const UntypedArray before = new_counts(dense.size(), device);
  return with_kernel_type(dense.dtype, [&]<class K>(K /*type*/) {
    for_each(device, dense.size(), MarkNonzero<K>{values_in<K>(elements), to_write(before)});
    const int64_t nnz = scan(before);
    Matrix a{new_pattern(dense.shape, nnz, index_type, device), allocate(dense.dtype, nnz, device)};
    copy_indices(a.indptr, before, counting(a.rows() + 1, int64, device, 0, a.columns()));
    for_each(device, dense.size(),
             MoveNonzero<K>{values_in<K>(elements), a.columns(), to_read(before),
                            to_write(a.indices), values_out<K>(a.data)});
    return a;
  });
}

UntypedArray to_dense(const Matrix& a) {
  UntypedArray dense = zero_values(a.data.dtype, a.shape, a.device());
  const UntypedArray rows = rows_of(a);
  with_kernel_type(dense.dtype, [&]<class K>(K /*type*/) {
    for_each(a.device(), a.nnz(),
             SpreadEntry<K>{to_read(rows), to_read(a.indices), values_in<K>(a.data), a.columns(),
                            values_out<K>(dense)});
  });
  return dense;
}

}  // namespace cusk::detail::csr
