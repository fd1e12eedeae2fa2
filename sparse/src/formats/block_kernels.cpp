#include <string>

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/operands.hpp>

#include "formats/validate.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

struct BlockSize {
  int64_t rows, columns;
};

struct FindBlock {
  BlockSize size;
  Indices rows, columns, block_columns;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    rows.set(k, rows[k] / size.rows);
    block_columns.set(k, columns[k] / size.columns);
  }
};

struct PlaceInBlock {
  BlockSize size;
  PatternView blocks;
  Indices rows, columns, places;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t block = blocks.find(rows[k] / size.rows, columns[k] / size.columns);
    places.set(
        k, (block * size.rows + rows[k] % size.rows) * size.columns + columns[k] % size.columns);
  }
};

struct StartScalarRow {
  BlockSize size;
  PatternView blocks;
  Indices indptr;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t block_row = row / size.rows;
    const int64_t above = row % size.rows == 0 ? 0 : row % size.rows * blocks.length(block_row);
    indptr.set(row, (blocks.indptr[block_row] * size.rows + above) * size.columns);
  }
};

struct TakeFromBlock {
  BlockSize size;
  PatternView blocks;
  Indices rows, indptr, columns, source;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t row = rows[k];
    const int64_t along = k - indptr[row];
    const int64_t block = blocks.indptr[row / size.rows] + along / size.columns;
    columns.set(k, blocks.indices[block] * size.columns + along % size.columns);
    source.set(k, (block * size.rows + row % size.rows) * size.columns + along % size.columns);
  }
};

Shape shape_in_blocks(const Shape& shape, const Shape& blocksize) {
  if (blocksize.size() != 2 || blocksize[0] < 1 || blocksize[1] < 1 ||
      shape[0] % blocksize[0] != 0 || shape[1] % blocksize[1] != 0) {
    throw ShapeError("blocks of shape " + to_string(blocksize) + " do not divide shape " +
                     to_string(shape));
  }
  return {shape[0] / blocksize[0], shape[1] / blocksize[1]};
}

}  // namespace

Blocks borrow_blocks(const Shape& shape, const UntypedArray& indptr, const UntypedArray& indices,
                     const UntypedArray& data) {
  validate_shape(shape, indices.dtype);
  require_one_dimensional("indices", indices);
  if (data.shape.size() != 3 || data.shape[0] != indices.size()) {
    throw ShapeError("data has shape " + to_string(data.shape) + ", but must be (" +
                     std::to_string(indices.size()) + ", block rows, block columns)");
  }
  require_same_device("indices", indices.buffer.device(), "data", data.buffer.device());
  if (!data.is_contiguous()) {
    throw ValueError("data must be contiguous to be shared; copy() it first");
  }
  Blocks blocks{Pattern{shape_in_blocks(shape, {data.shape[1], data.shape[2]}), indptr, indices},
                data};
  validate_pattern(blocks, "block row", "block column");
  return blocks;
}

Blocks to_blocks(const Matrix& a, const Shape& blocksize) {
  const Shape shape = shape_in_blocks(a.shape, blocksize);
  const BlockSize size{blocksize[0], blocksize[1]};
  const Device device = a.device();
  const Pairs pairs{rows_of(a), allocate(a.index_type(), a.nnz(), device)};
  for_each(device, a.nnz(),
           FindBlock{size, to_write(pairs.rows), to_read(a.indices), to_write(pairs.columns)});
  const Pattern pattern = compress(shape, pairs, a.index_type()).pattern;

  Blocks blocks{pattern,
                zero_values(a.data.dtype, {pattern.nnz(), size.rows, size.columns}, device)};
  const UntypedArray rows = rows_of(a);
  const UntypedArray places = allocate(index_type_for(blocks.data.size()), a.nnz(), device);
  for_each(
      device, a.nnz(),
      PlaceInBlock{size, view_of(pattern), to_read(rows), to_read(a.indices), to_write(places)});
  scatter(blocks.data, places, a.data);
  return blocks;
}

Traced scalar_pattern(const Blocks& a) {
  const BlockSize size{a.data.shape[1], a.data.shape[2]};
  const int64_t nnz = a.data.size();
  Traced scalars{new_pattern({a.rows() * size.rows, a.columns() * size.columns}, nnz,
                             a.index_type(), a.device()),
                 allocate(a.index_type(), nnz, a.device())};
  const Pattern& pattern = scalars.pattern;
  for_each(a.device(), pattern.rows() + 1,
           StartScalarRow{size, view_of(a), to_write(pattern.indptr)});
  const UntypedArray rows = rows_of(pattern);
  for_each(a.device(), nnz,
           TakeFromBlock{size, view_of(a), to_read(rows), to_read(pattern.indptr),
                         to_write(pattern.indices), to_write(scalars.source)});
  return scalars;
}

Matrix from_blocks(const Blocks& a) { return scalar_pattern(a).with(a.data); }

}  // namespace cusk::detail::csr
