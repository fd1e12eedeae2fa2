#include "formats/validate.hpp"

#include <limits>

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>

#include "formats/inspect_kernels.hpp"

namespace cusk::detail {
namespace {

void require_one_dimensional(std::string_view name, const UntypedArray& array) {
  if (array.shape.size() != 1) {
    throw ShapeError(
        fmt::format("{} must be one-dimensional, but has shape {}", name, to_string(array.shape)));
  }
}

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

template <class Index>
void require_in_range(std::string_view name, const Array<const Index>& indices, std::int64_t count,
                      std::string_view what) {
  if (const auto position = find_out_of_range(ascontiguousarray(indices), count)) {
    throw IndexError(fmt::format("{}[{}] = {} is out of range for {} {}", name, *position,
                                 indices(*position).item(), count, what));
  }
}

template <class Index>
void validate_indptr(const Array<const Index>& indptr, std::int64_t nnz) {
  const auto position = find_bad_offset(indptr, nnz);
  if (!position) return;
  const Index value = indptr(*position).item();
  if (*position == 0 && value != 0) {
    throw ValueError(fmt::format("indptr[0] = {}, but must be 0", value));
  }
  if (*position > 0 && value < indptr(*position - 1).item()) {
    throw ValueError(fmt::format("indptr decreases: indptr[{}] = {} follows {}", *position, value,
                                 indptr(*position - 1).item()));
  }
  throw ValueError(fmt::format("indptr[{}] = {}, but indptr must end at the number of entries, {}",
                               *position, value, nnz));
}

}  // namespace

template <class Index>
void require_fits(std::int64_t count, std::string_view what) {
  if (count > std::numeric_limits<Index>::max()) {
    throw OverflowError(fmt::format("{} {} do not fit 32-bit indices; use int64_t", count, what));
  }
}

template <class Index>
void validate_shape(const Shape& shape) {
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    throw ShapeError(fmt::format("{} is not the shape of a matrix", to_string(shape)));
  }
  checked_size(shape[0], dtype_of<Index>());
  require_fits<Index>(shape[0], "rows");
  require_fits<Index>(shape[1], "columns");
}

template <class Index>
void validate_coo(const Shape& shape, const Array<const Index>& row, const Array<const Index>& col,
                  const UntypedArray& data) {
  validate_shape<Index>(shape);
  require_beside_data("row", row.untyped(), data);
  require_beside_data("col", col.untyped(), data);
  require_in_range("row", row, shape[0], "rows");
  require_in_range("col", col, shape[1], "columns");
}

template <class Index>
void validate_csr(const Shape& shape, const Array<const Index>& indptr,
                  const Array<const Index>& indices, const UntypedArray& data) {
  validate_shape<Index>(shape);
  require_beside_data("indices", indices.untyped(), data);
  require_vector_for(shape, data.buffer.device(), "indptr", indptr.untyped(), shape[0] + 1);
  if (!indptr.is_contiguous() || !indices.is_contiguous() || !data.is_contiguous()) {
    throw ValueError("indptr, indices and data must be contiguous to be shared; copy() them first");
  }
  validate_indptr(indptr, data.size());
  require_in_range("indices", indices, shape[1], "columns");
  if (const auto position = find_unsorted_column(indptr, indices)) {
    throw ValueError(
        fmt::format("indices[{}] = {} follows {} in its row, but a row's columns must increase; "
                    "Coo::to_csr sorts them and sums repeats",
                    *position, indices(*position).item(), indices(*position - 1).item()));
  }
}

#define CUSK_INSTANTIATE(Index)                                                                  \
  template void require_fits<Index>(std::int64_t, std::string_view);                             \
  template void validate_shape<Index>(const Shape&);                                             \
  template void validate_coo(const Shape&, const Array<const Index>&, const Array<const Index>&, \
                             const UntypedArray&);                                               \
  template void validate_csr(const Shape&, const Array<const Index>&, const Array<const Index>&, \
                             const UntypedArray&);
CUSK_INSTANTIATE(std::int32_t)
CUSK_INSTANTIATE(std::int64_t)

}  // namespace cusk::detail
