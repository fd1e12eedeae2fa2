#include "formats/sparse_parts.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_unsorted.hpp>
#include <cusk/io/error.hpp>

#include "transfer/hyperslab.hpp"

namespace cusk::detail {
namespace {

[[noreturn]] void refuse(const std::string& subject, std::string_view cause) {
  throw io::FormatError(fmt::format("{} is not a valid sparse matrix: {}", subject, cause));
}

// The checks of the sparse module speak of arguments, but here the file is to blame.
template <class Work>
auto blaming_the_file(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const ValueError& error) {
    refuse(subject, error.what());
  } catch (const ShapeError& error) {
    refuse(subject, error.what());
  } catch (const IndexError& error) {
    refuse(subject, error.what());
  }
}

const int64_t* integers_of(const UntypedArray& array) {
  return reinterpret_cast<const int64_t*>(array.data_to_read());
}

UntypedArray on_host(const std::vector<int64_t>& values) {
  return from_host(values.data(), csr::int64, values.size(), Device::cpu());
}

}  // namespace

csr::Matrix from_compressed(const std::string& subject, csr::Matrix parts, bool by_columns) {
  if (parts.data.shape.size() != 1 || parts.indices.shape != parts.data.shape) {
    refuse(subject, fmt::format("its indices have shape {}, and its values {}",
                                to_string(parts.indices.shape), to_string(parts.data.shape)));
  }
  return blaming_the_file(subject, [&] {
    const Shape shape = parts.shape;
    if (by_columns) parts.shape = reversed(shape);
    if (csr::validate_unsorted(parts, by_columns)) {
      return by_columns ? csr::transpose(parts) : parts;
    }
    const UntypedArray lines = csr::rows_of(parts);
    return csr::from_triplets({shape, by_columns ? parts.indices : lines,
                               by_columns ? lines : parts.indices, parts.data});
  });
}

csr::Matrix from_coordinates(const std::string& subject, const csr::Triplets& parts) {
  return blaming_the_file(subject, [&] { return csr::from_triplets(parts); });
}

csr::Triplets unpack_blocks(const std::string& subject, const csr::Matrix& parts) {
  const Shape& blocks = parts.data.shape;
  if (blocks.size() != 3 || parts.indices.shape != Shape(blocks[0]) || blocks[1] == 0 ||
      blocks[2] == 0 || parts.rows() % blocks[1] != 0 || parts.columns() % blocks[2] != 0) {
    refuse(subject,
           fmt::format("blocks of shape {} do not go with indices of shape {} and shape {}",
                       to_string(blocks), to_string(parts.indices.shape), to_string(parts.shape)));
  }
  const int64_t height = blocks[1];
  const int64_t width = blocks[2];
  const csr::Pattern pattern{
      {parts.rows() / height, parts.columns() / width}, parts.indptr, parts.indices};
  blaming_the_file(subject, [&] { return csr::validate_unsorted(pattern, false); });

  const UntypedArray block_rows = csr::rows_of(pattern);
  const int64_t* block_row = integers_of(block_rows);
  const int64_t* block_column = integers_of(parts.indices);
  std::vector<int64_t> rows(parts.data.size());
  std::vector<int64_t> columns(rows.size());
  for (int64_t k = 0; k < std::ssize(rows); ++k) {
    rows[k] = block_row[k / width / height] * height + k / width % height;
    columns[k] = block_column[k / width / height] * width + k % width;
  }
  return {parts.shape, on_host(rows), on_host(columns), csr::flat(parts.data)};
}

csr::Triplets unpack_diagonals(const std::string& subject, const Shape& shape,
                               const UntypedArray& offsets, const UntypedArray& data) {
  if (data.shape.size() != 2 || offsets.shape != Shape(data.shape[0])) {
    refuse(subject, fmt::format("diagonals of shape {} do not go with offsets of shape {}",
                                to_string(data.shape), to_string(offsets.shape)));
  }
  const int64_t length = data.shape[1];
  const int bytes = data.dtype.bytes;
  const std::byte* stored = data.data_to_read();
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
  std::vector<std::byte> values;
  for (int64_t diagonal = 0; diagonal < data.shape[0]; ++diagonal) {
    const int64_t offset = integers_of(offsets)[diagonal];
    if (offset <= -shape[0]) continue;
    for (int64_t column = std::max<int64_t>(offset, 0);
         column < std::min(length, shape[1]) && column - shape[0] < offset; ++column) {
      // The format cannot leave an entry out, so SciPy takes a zero for none.
      const std::byte* value = stored + (diagonal * length + column) * bytes;
      if (std::count(value, value + bytes, std::byte{0}) == bytes) continue;
      rows.push_back(column - offset);
      columns.push_back(column);
      values.insert(values.end(), value, value + bytes);
    }
  }
  return {shape, on_host(rows), on_host(columns),
          from_host(values.data(), data.dtype, rows.size(), Device::cpu())};
}

Shape matrix_shape(const std::string& subject, const UntypedArray& extents) {
  if (extents.size() != 2) refuse(subject, fmt::format("its shape has {} axes", extents.size()));
  const Shape shape(integers_of(extents)[0], integers_of(extents)[1]);
  if (shape[0] < 0 || shape[1] < 0 || std::max(shape[0], shape[1]) > INT64_MAX / 16) {
    refuse(subject, fmt::format("its shape is {}", to_string(shape)));
  }
  return shape;
}

}  // namespace cusk::detail
