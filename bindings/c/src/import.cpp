// Turns a caller's CSR or COO arrays into a canonical matrix. Messages speak of them as they were
// given: with base 1, the first element is indices(1).

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_unsorted.hpp>

#include "matrix.hpp"

namespace cusk::detail::c {
namespace {

std::string quoted(std::string_view name, const UntypedArray& array, int64_t position, int base) {
  const int64_t value = csr::element(array, position);
  return base == 0 ? fmt::format("{}[{}] = {}", name, position, value)
                   : fmt::format("{}({}) = {}", name, position + 1, value);
}

DType check_arguments(const GivenMatrix& given) {
  require_base(given.base);
  given.rows.require_indices();
  given.columns.require_indices();
  require_scalars(given.values.array.dtype, given.values.name);
  given.columns.require_size(given.values.array.size(), "one for each value");
  if (given.shape[0] < 0 || given.shape[1] < 0) {
    throw ShapeError(fmt::format("{} is not the shape of a matrix", to_string(given.shape)));
  }
  checked_size(given.shape[0], csr::int64);
  checked_size(given.shape[1], csr::int64);
  const bool is_wide = given.rows.array.dtype == csr::int64 ||
                       given.columns.array.dtype == csr::int64 ||
                       std::max(given.shape[0], given.shape[1]) > INT32_MAX;
  return is_wide ? csr::int64 : csr::index_type_for(given.values.array.size());
}

UntypedArray from_zero(const UntypedArray& indices, int base, DType index_type) {
  if (base == 0 && indices.dtype == index_type) return indices;
  UntypedArray shifted = allocate(index_type, indices.shape, indices.buffer.device());
  csr::copy_indices(shifted, indices, {}, -base);
  return shifted;
}

UntypedArray checked_indices(const GivenMatrix& given, const Lent& lent, int axis,
                             DType index_type) {
  const UntypedArray indices = lent.kept_on(given.device);
  const int64_t count = given.shape[axis];
  if (const auto position = csr::find_outside(indices, given.base, count + given.base)) {
    throw IndexError(fmt::format("{} is out of range for {} {} counted from {}",
                                 quoted(lent.name, indices, *position, given.base), count,
                                 axis == 0 ? "rows" : "columns", given.base));
  }
  return from_zero(indices, given.base, index_type);
}

UntypedArray checked_offsets(const GivenMatrix& given, DType index_type) {
  const int64_t rows = given.shape[0];
  const int64_t nnz = given.values.array.size();
  given.rows.require_size(rows + 1, "one more than the rows");
  const UntypedArray indptr = given.rows.kept_on(given.device);
  const auto quote = [&](int64_t position) {
    return quoted(given.rows.name, indptr, position, given.base);
  };
  if (csr::element(indptr, 0) != given.base) {
    throw ValueError(fmt::format("{}, but the base is {}", quote(0), given.base));
  }
  if (csr::element(indptr, rows) != nnz + given.base) {
    throw ValueError(fmt::format("{}, but with {} values and base {} it must be {}", quote(rows),
                                 nnz, given.base, nnz + given.base));
  }
  UntypedArray offsets = from_zero(indptr, given.base, index_type);
  if (const auto position = csr::find_bad_offset(offsets, nnz)) {
    throw ValueError(fmt::format("indptr must not decrease, but {} follows {}", quote(*position),
                                 quote(*position - 1)));
  }
  return offsets;
}

Matrix in_given_order(const GivenMatrix& given, const csr::Pattern& pattern) {
  // With base 1 the indices are copies, and one rule for all three arrays is easier to keep to.
  Lent values = given.values;
  values.may_be_kept = values.may_be_kept && given.base == 0;
  return Matrix({pattern, values.kept_on(given.device)});
}

Matrix assembled(const GivenMatrix& given, const csr::SharedAssembly& plan) {
  const csr::Pattern& pattern = csr::pattern_of(*plan);
  const UntypedArray data = allocate(given.values.array.dtype, pattern.nnz(), given.device);
  Matrix matrix({pattern, data}, plan, given.values.array.size());
  matrix.set_values(given.values);
  return matrix;
}

}  // namespace

void require_base(int base) {
  if (base != 0 && base != 1) throw ValueError(fmt::format("base must be 0 or 1, not {}", base));
}

Matrix import_csr(const GivenMatrix& given) {
  const DType index_type = check_arguments(given);
  const csr::Pattern pattern{given.shape, checked_offsets(given, index_type),
                             checked_indices(given, given.columns, 1, index_type)};
  if (csr::validate_unsorted(pattern, false)) return in_given_order(given, pattern);
  return assembled(
      given, csr::plan_pairs(given.shape, csr::rows_of(pattern), pattern.indices, index_type));
}

Matrix import_coo(const GivenMatrix& given) {
  const DType index_type = check_arguments(given);
  given.rows.require_size(given.values.array.size(), "one for each value");
  const UntypedArray rows = checked_indices(given, given.rows, 0, index_type);
  const UntypedArray columns = checked_indices(given, given.columns, 1, index_type);
  const csr::SharedAssembly plan = csr::plan_pairs(given.shape, rows, columns, index_type);
  const csr::Pattern& sorted = csr::pattern_of(*plan);
  const bool was_sorted = sorted.nnz() == rows.size() &&
                          !csr::find_difference(sorted.indices, columns) &&
                          !csr::find_difference(csr::rows_of(sorted), rows);
  return was_sorted ? in_given_order(given, {given.shape, sorted.indptr, columns})
                    : assembled(given, plan);
}

}  // namespace cusk::detail::c
