#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/sparse/construct.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {
namespace {

// The part of a diagonal that lies in the matrix.
struct Diagonal {
  int64_t offset, first_row, length;

  Diagonal(const Shape& shape, int64_t k)
      : offset(k),
        first_row(std::max<int64_t>(-offset, 0)),
        length(std::min(shape[0] - first_row, shape[1] - std::max<int64_t>(offset, 0))) {}
};

struct CountEntry {
  int64_t first_row;
  Indices counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    counts.set(first_row + i, counts[first_row + i] + 1);
  }
};

struct AppendEntry {
  Diagonal diagonal;
  Indices next, columns, positions;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t row = diagonal.first_row + i;
    const int64_t k = next[row];
    next.set(row, k + 1);
    columns.set(k, row + diagonal.offset);
    positions.set(i, k);
  }
};

// By rising offset, and 0-d where one value serves for all.
std::map<int64_t, UntypedArray> checked_diagonals(const std::vector<UntypedArray>& diagonals,
                                                  const std::vector<int64_t>& offsets,
                                                  const Shape& shape) {
  std::map<int64_t, UntypedArray> sorted;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const std::string name = "diagonal " + std::to_string(offsets[i]);
    const UntypedArray& values = diagonals[i];
    const Device device = diagonals[0].buffer.device();
    require_same_device(name, values.buffer.device(), "the first", device);
    require_offset_within(shape, offsets[i]);
    if (values.size() != 1) {
      require_vector_for(shape, device, name, values, Diagonal(shape, offsets[i]).length);
    }
    if (!sorted.emplace(offsets[i], values.size() == 1 ? reshape(values, {}) : values).second) {
      throw ValueError(name + " is given twice");
    }
  }
  return sorted;
}

}  // namespace

Matrix diags(const std::vector<UntypedArray>& diagonals, const std::vector<int64_t>& offsets,
             const Shape& shape, DType index_type) {
  if (diagonals.empty() || diagonals.size() != offsets.size()) {
    throw ValueError("diags needs an offset for each diagonal, and has " +
                     std::to_string(offsets.size()) + " for " + std::to_string(diagonals.size()));
  }
  if (shape.empty()) {
    const int64_t n = checked_sum(diagonals[0].size(), std::abs(std::max(offsets[0], -INT64_MAX)));
    return diags(diagonals, offsets, {n, n}, index_type);
  }
  validate_shape(shape, index_type);
  const auto sorted = checked_diagonals(diagonals, offsets, shape);
  const Device device = diagonals[0].buffer.device();
  int64_t nnz = 0;
  for (const int64_t offset : offsets) nnz = checked_sum(nnz, Diagonal(shape, offset).length);
  Matrix a{new_pattern(shape, nnz, index_type, device), allocate(diagonals[0].dtype, nnz, device)};

  const UntypedArray next = zero_values(int64, shape[0] + 1, device);
  for (const int64_t offset : offsets) {
    const Diagonal diagonal(shape, offset);
    for_each(device, diagonal.length, CountEntry{diagonal.first_row, to_write(next)});
  }
  scan(next);
  copy_indices(a.indptr, next);
  for (const auto& [offset, values] : sorted) {
    const Diagonal diagonal(shape, offset);
    const UntypedArray positions = allocate(index_type, diagonal.length, device);
    for_each(device, diagonal.length,
             AppendEntry{diagonal, to_write(next), to_write(a.indices), to_write(positions)});
    scatter(a.data, positions, contiguous(values));
  }
  return a;
}

}  // namespace cusk::detail::csr
