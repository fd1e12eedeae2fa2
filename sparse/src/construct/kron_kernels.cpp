#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/sparse/construct.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {
namespace {

struct StartKronRow {
  PatternView a, b;
  Indices indptr;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t i = row / b.rows;
    const int64_t j = row % b.rows;
    indptr.set(row, a.indptr[i] * b.indptr[b.rows] + (j == 0 ? 0 : a.length(i) * b.indptr[j]));
  }
};

struct PairEntries {
  PatternView a, b;
  int64_t b_columns;
  Indices rows, indptr, columns, in_a, in_b;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t j = rows[k] % b.rows;
    const int64_t along = k - indptr[rows[k]];
    const int64_t from_a = a.indptr[rows[k] / b.rows] + along / b.length(j);
    const int64_t from_b = b.indptr[j] + along % b.length(j);
    columns.set(k, a.indices[from_a] * b_columns + b.indices[from_b]);
    in_a.set(k, from_a);
    in_b.set(k, from_b);
  }
};

Matrix identity_like(const Matrix& a) {
  const UntypedArray one = converted_values(scalar_on(a.device(), 1.0), a.data.dtype);
  return diags({one}, {0}, a.shape, a.index_type());
}

}  // namespace

Matrix kron(const Matrix& a, const Matrix& b) {
  const Device device = a.device();
  require_same_device("one matrix", device, "the other", b.device());
  const Shape shape{checked_product(a.rows(), b.rows()), checked_product(a.columns(), b.columns())};
  const int64_t nnz = checked_product(a.nnz(), b.nnz());
  if (nnz == 0) return without_entries(shape, a.data.dtype, a.index_type(), device);

  const Pattern pattern = new_pattern(shape, nnz, a.index_type(), device);
  for_each(device, shape[0] + 1, StartKronRow{view_of(a), view_of(b), to_write(pattern.indptr)});
  const UntypedArray rows = rows_of(pattern);
  const Source from_a{a.data, allocate(a.index_type(), nnz, device)};
  const Source from_b{b.data, allocate(a.index_type(), nnz, device)};
  for_each(device, nnz,
           PairEntries{view_of(a), view_of(b), b.columns(), to_read(rows), to_read(pattern.indptr),
                       to_write(pattern.indices), to_write(from_a.positions),
                       to_write(from_b.positions)});
  return combined(Op::multiply, pattern, from_a, from_b);
}

Matrix kronsum(const Matrix& a, const Matrix& b) {
  require_square(a, "kronsum");
  require_square(b, "kronsum");
  // The two terms meet only on the diagonal.
  const int64_t rows = checked_product(a.rows(), b.rows());
  require_fits(
      checked_sum(checked_product(a.nnz(), b.rows()), checked_product(b.nnz(), a.rows())) - rows,
      "or more entries", a.index_type());
  return merge(Op::add, kron(identity_like(b), a), kron(b, identity_like(a)));
}

}  // namespace cusk::detail::csr
