#include <string>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/sparse/construct.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {
namespace {

struct Placed {
  const Matrix* block;
  int64_t row, column;
};

struct AddLengths {
  PatternView block;
  int64_t first_row;
  Indices counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    counts.set(first_row + i, counts[first_row + i] + block.length(i));
  }
};

// Turns each entry's row into its new position.
struct StackEntry {
  PatternView block;
  int64_t first_row, first_column;
  Indices next, rows, columns;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t position = next[first_row + rows[k]] + k - block.indptr[rows[k]];
    columns.set(position, first_column + block.indices[k]);
    rows.set(k, position);
  }
};

// Blocks that share rows come from left to right.
Matrix join(const Shape& shape, const std::vector<Placed>& blocks) {
  if (blocks.empty()) throw ValueError("there are no matrices to join");
  const Matrix& first = *blocks[0].block;
  const Device device = first.device();
  int64_t nnz = 0;
  for (const Placed& placed : blocks) {
    require_same_device("one matrix", device, "another", placed.block->device());
    nnz += placed.block->nnz();
  }
  Matrix a{new_pattern(shape, nnz, first.index_type(), device),
           allocate(first.data.dtype, nnz, device)};

  const UntypedArray next = zero_values(int64, shape[0] + 1, device);
  const auto advance_past = [&](const Placed& placed) {
    for_each(device, placed.block->rows(),
             AddLengths{view_of(*placed.block), placed.row, to_write(next)});
  };
  for (const Placed& placed : blocks) advance_past(placed);
  scan(next);
  copy_indices(a.indptr, next);
  for (const Placed& placed : blocks) {
    const UntypedArray positions = rows_of(*placed.block);
    for_each(device, positions.size(),
             StackEntry{view_of(*placed.block), placed.row, placed.column, to_read(next),
                        to_write(positions), to_write(a.indices)});
    scatter(a.data, positions, placed.block->data);
    advance_past(placed);
  }
  return a;
}

// Where each row (axis 0) or column of blocks starts, and the last ends.
std::vector<int64_t> block_starts(const BlockGrid& grid, int axis) {
  std::vector<std::optional<int64_t>> extents(axis == 0 ? grid.size() : grid[0].size());
  for (std::size_t i = 0; i < grid.size(); ++i) {
    for (std::size_t j = 0; j < grid[i].size(); ++j) {
      if (!grid[i][j]) continue;
      const Shape& shape = grid[i][j]->shape;
      std::optional<int64_t>& extent = extents[axis == 0 ? i : j];
      if (extent && *extent != shape[axis]) {
        throw ShapeError("block " + to_string(Shape(i, j)) + " has shape " + to_string(shape) +
                         ", but its neighbours have " + std::to_string(*extent) +
                         (axis == 0 ? " rows" : " columns"));
      }
      extent = shape[axis];
    }
  }
  std::vector<int64_t> starts{0};
  for (const auto& extent : extents) {
    starts.push_back(checked_sum(starts.back(), extent.value_or(0)));
  }
  return starts;
}

}  // namespace

Matrix bmat(const BlockGrid& blocks) {
  if (blocks.empty()) throw ValueError("there are no matrices to join");
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].size() == blocks[0].size()) continue;
    throw ShapeError("row " + std::to_string(i) + " has " + std::to_string(blocks[i].size()) +
                     " blocks, but row 0 has " + std::to_string(blocks[0].size()));
  }
  const std::vector<int64_t> rows = block_starts(blocks, 0);
  const std::vector<int64_t> columns = block_starts(blocks, 1);
  std::vector<Placed> placed;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    for (std::size_t j = 0; j < blocks[i].size(); ++j) {
      if (blocks[i][j]) placed.push_back({&*blocks[i][j], rows[i], columns[j]});
    }
  }
  return join({rows.back(), columns.back()}, placed);
}

Matrix hstack(const std::vector<Matrix>& blocks) {
  return bmat(BlockGrid(1, {blocks.begin(), blocks.end()}));
}

Matrix vstack(const std::vector<Matrix>& blocks) {
  BlockGrid grid;
  for (const Matrix& block : blocks) grid.emplace_back(1, block);
  return bmat(grid);
}

Matrix block_diag(const std::vector<Matrix>& blocks) {
  std::vector<Placed> placed;
  Shape shape{0, 0};
  for (const Matrix& block : blocks) {
    placed.push_back({&block, shape[0], shape[1]});
    shape = {checked_sum(shape[0], block.rows()), checked_sum(shape[1], block.columns())};
  }
  return join(shape, placed);
}

}  // namespace cusk::detail::csr
