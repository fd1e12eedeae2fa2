#include "formats/validate.hpp"

#include <fmt/core.h>

#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_unsorted.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/sparse/csc.hpp>

#include "formats/inspect_kernels.hpp"

namespace cusk::detail::csr {
namespace {

void require_beside_data(std::string_view name, const UntypedArray& array,
                         const UntypedArray& data) {
  require_one_dimensional(name, array);
  require_one_dimensional("data", data);
  require_same_device(name, array.buffer.device(), "data", data.buffer.device());
  if (array.size() != data.size()) {
    throw ShapeError(
        fmt::format("{} has {} elements but data has {}", name, array.size(), data.size()));
  }
}

void validate_indptr(const UntypedArray& indptr, int64_t nnz) {
  const auto position = find_bad_offset(indptr, nnz);
  if (!position) return;
  const int64_t value = element(indptr, *position);
  if (*position == 0 && value != 0) {
    throw ValueError(fmt::format("indptr[0] = {}, but must be 0", value));
  }
  if (*position > 0 && value < element(indptr, *position - 1)) {
    throw ValueError(fmt::format("indptr decreases: indptr[{}] = {} follows {}", *position, value,
                                 element(indptr, *position - 1)));
  }
  throw ValueError(fmt::format("indptr[{}] = {}, but indptr must end at the number of entries, {}",
                               *position, value, nnz));
}

// "4, 2" for a row-major position in two axes.
std::string place_in(const Shape& shape, int64_t position) {
  std::string text;
  for (int axis = shape.size() - 1; axis >= 0; position /= shape[axis--]) {
    text = fmt::format("{}{}{}", position % shape[axis], text.empty() ? "" : ", ", text);
  }
  return text;
}

void validate_ranges(const Pattern& a, std::string_view line, std::string_view other) {
  require_one_dimensional("indptr", a.indptr);
  require_same_device("indptr", a.device(), "indices", a.indices.buffer.device());
  if (a.indptr.size() != a.rows() + 1) {
    throw ShapeError(fmt::format("indptr has {} elements, but {} {}s need {}", a.indptr.size(),
                                 a.rows(), line, a.rows() + 1));
  }
  if (!a.indptr.is_contiguous() || !a.indices.is_contiguous()) {
    throw ValueError("indptr and indices must be contiguous to be shared; copy() them first");
  }
  validate_indptr(a.indptr, a.nnz());
  require_in_range("indices", a.indices, a.columns(), fmt::format("{}s", other));
}

void validate_compressed(const Matrix& a, std::string_view line, std::string_view other) {
  require_beside_data("indices", a.indices, a.data);
  if (!a.data.is_contiguous()) {
    throw ValueError("data must be contiguous to be shared; copy() it first");
  }
  validate_pattern(a, line, other);
}

}  // namespace

void require_fits(int64_t count, std::string_view what, DType index_type) {
  if (index_type == int32 && count > INT32_MAX) {
    throw OverflowError(fmt::format("{} {} do not fit 32-bit indices; use int64_t", count, what));
  }
}

int64_t checked_sum(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) {
    throw OverflowError(fmt::format("a size of {} + {} does not fit int64_t", a, b));
  }
  return sum;
}

int64_t checked_product(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    throw OverflowError(fmt::format("a size of {} x {} does not fit int64_t", a, b));
  }
  return product;
}

void validate_shape(const Shape& shape, DType index_type) {
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    throw ShapeError(fmt::format("{} is not the shape of a matrix", to_string(shape)));
  }
  checked_size(shape[0], index_type);
  require_fits(shape[0], "rows", index_type);
  require_fits(shape[1], "columns", index_type);
}

Pattern new_pattern(const Shape& shape, int64_t nnz, DType index_type, Device device) {
  validate_shape(shape, index_type);
  require_fits(nnz, "entries", index_type);
  return {shape, allocate(index_type, shape[0] + 1, device), allocate(index_type, nnz, device)};
}

void require_square(const Pattern& a, std::string_view needed_by) {
  if (a.rows() != a.columns()) {
    throw ShapeError(
        fmt::format("{} needs a square matrix, not shape {}", needed_by, to_string(a.shape)));
  }
}

void require_one_dimensional(std::string_view name, const UntypedArray& array) {
  if (array.shape.size() != 1) {
    throw ShapeError(
        fmt::format("{} must be one-dimensional, but has shape {}", name, to_string(array.shape)));
  }
}

void require_in_range(std::string_view name, const UntypedArray& indices, int64_t count,
                      std::string_view what, int64_t least) {
  const UntypedArray listed = flat(indices);
  if (const auto position = find_outside(listed, least, count)) {
    throw IndexError(fmt::format("{}[{}] = {} is out of range for {} {}", name,
                                 place_in(indices.shape, *position), element(listed, *position),
                                 count, what));
  }
}

bool validate_unsorted(const Pattern& a, bool transposed) {
  validate_ranges(a, transposed ? "column" : "row", transposed ? "row" : "column");
  return !find_unsorted_column(a);
}

void validate_pattern(const Pattern& a, std::string_view line, std::string_view other) {
  validate_ranges(a, line, other);
  if (const auto position = find_unsorted_column(a)) {
    throw ValueError(fmt::format(
        "indices[{0}] = {1} follows {2} in its {3}, but a {3}'s {4}s must increase; "
        "Coo::to_csr sorts them and sums repeats",
        *position, element(a.indices, *position), element(a.indices, *position - 1), line, other));
  }
}

void require_pattern(std::string_view name, const Pattern& a, const Pattern& planned) {
  require_same_device(name, a.device(), "the plan", planned.device());
  if (same_pattern(a, planned)) return;
  if (a.shape == planned.shape && a.nnz() == planned.nnz()) {
    const auto offset = find_difference(a.indptr, planned.indptr);
    throw ValueError(fmt::format("{} does not have the planned pattern: {}[{}] differs", name,
                                 offset ? "indptr" : "indices",
                                 offset ? *offset : *find_difference(a.indices, planned.indices)));
  }
  throw ValueError(fmt::format(
      "{} does not have the planned pattern: it has shape {} and {} entries, against {} and {}",
      name, to_string(a.shape), a.nnz(), to_string(planned.shape), planned.nnz()));
}

PlannedPattern::PlannedPattern(const Pattern& given) : Pattern(retained(given)), given_(given) {}

void PlannedPattern::require(std::string_view name, const Pattern& a) const {
  const auto same_handle = [](const UntypedArray& x, const UntypedArray& y) {
    return BufferAccess::identity(x.buffer) == BufferAccess::identity(y.buffer) &&
           x.offset == y.offset && x.shape == y.shape;
  };
  if (a.shape != shape || !same_handle(a.indptr, given_.indptr) ||
      !same_handle(a.indices, given_.indices)) {
    require_pattern(name, a, *this);
  }
}

void require_offset_within(const Shape& shape, int64_t offset) {
  if (offset < -shape[0] || offset > shape[1]) {
    throw ValueError(
        fmt::format("diagonal {} lies outside a matrix of shape {}", offset, to_string(shape)));
  }
}

void validate(const Matrix& a) {
  validate_shape(a.shape, a.index_type());
  validate_compressed(a, "row", "column");
}

void validate_columns(const Matrix& a) {
  validate_shape(a.shape.size() == 2 ? Shape(a.columns(), a.rows()) : a.shape, a.index_type());
  validate_compressed(a, "column", "row");
}

void validate(const Triplets& a) {
  validate_shape(a.shape, a.row.dtype);
  require_beside_data("row", a.row, a.data);
  require_beside_data("col", a.col, a.data);
  require_in_range("row", a.row, a.shape[0], "rows");
  require_in_range("col", a.col, a.shape[1], "columns");
}

}  // namespace cusk::detail::csr
