// Conversions that need no kernel of their own.

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/sparse/bsr.hpp>
#include <cusk/sparse/coo.hpp>

#include "formats/validate.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

Pattern with_index_type(const Pattern& a, DType index_type) {
  if (index_type == a.index_type()) return retained(a);
  Pattern result = new_pattern(a.shape, a.nnz(), index_type, a.device());
  copy_indices(result.indptr, a.indptr);
  copy_indices(result.indices, a.indices);
  return result;
}

}  // namespace

Matrix without_entries(const Shape& shape, DType dtype, DType index_type, Device device) {
  validate_shape(shape, index_type);
  return {Pattern{shape, zero_values(index_type, shape[0] + 1, device),
                  allocate(index_type, 0, device)},
          allocate(dtype, 0, device)};
}

Matrix to(const Matrix& a, Device target) {
  return {Pattern{a.shape, copy(a.indptr, target), copy(a.indices, target)}, copy(a.data, target)};
}

Matrix astype(const Matrix& a, DType dtype, DType index_type) {
  return {with_index_type(a, index_type), converted_values(a.data, dtype)};
}

Blocks astype(const Blocks& a, DType dtype, DType index_type) {
  validate_shape({a.rows() * a.data.shape[1], a.columns() * a.data.shape[2]}, index_type);
  return {with_index_type(a, index_type), converted_values(a.data, dtype)};
}

Triplets astype(const Triplets& a, DType dtype, DType index_type) {
  validate_shape(a.shape, index_type);
  return {a.shape, converted(a.row, index_type), converted(a.col, index_type),
          converted_values(a.data, dtype)};
}

Matrix transpose(const Matrix& a) { return transposed(a).with(a.data); }

Compressed compress(const Triplets& a) {
  const Triplets given{a.shape, contiguous(a.row), contiguous(a.col), a.data};
  // The arrays are shared, so they may have been written since the constructor saw them.
  validate(given);
  return compress(a.shape, {given.row, given.col}, a.row.dtype);
}

Matrix Compressed::with(const UntypedArray& values) const {
  Matrix result{pattern, allocate(values.dtype, pattern.nnz(), pattern.device())};
  sum_runs(result.data, {contiguous(values), order}, starts);
  return result;
}

Matrix from_triplets(const Triplets& a) { return compress(a).with(a.data); }

Triplets to_triplets(const Matrix& a) {
  return {a.shape, rows_of(a), copy(a.indices, a.device()), copy(a.data, a.device())};
}

}  // namespace cusk::detail::csr
