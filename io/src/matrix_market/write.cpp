#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include <cusk/internal/csr_view.hpp>

#include "matrix_market/header.hpp"
#include "text/text_output.hpp"

namespace cusk {
namespace detail {
namespace {

using io::MmField;
using io::MmFormat;
using io::MmSymmetry;

template <class T>
io::MmInfo describe(const Shape& shape, MmFormat format, const io::MmWriteOptions& options) {
  constexpr MmField of_real = std::is_integral_v<T> ? MmField::integer : MmField::real;
  const io::MmInfo info{shape, 0, format,
                        options.field.value_or(is_complex<T> ? MmField::complex : of_real),
                        options.symmetry};
  if (options.as_vector && shape.size() != 1) {
    throw ShapeError(fmt::format("a vector has one axis, not shape {}", to_string(shape)));
  }
  if (const std::string conflict = find_conflict(info); !conflict.empty()) {
    throw ValueError(conflict);
  }
  return info;
}

template <class T>
void require_mirrored(MmSymmetry symmetry, int64_t row, int64_t column, T value, T across) {
  if (across != mirrored(symmetry, value)) {
    throw ValueError(fmt::format("the matrix is not {} at ({}, {}); write it as general",
                                 keyword(symmetry), row, column));
  }
}

template <class T>
class EntryWriter {
 public:
  EntryWriter(const std::filesystem::path& path, const io::MmInfo& info, std::string_view comment)
      : file_(path, info.entries), info_(info) {
    file_.write(format_header(info, comment));
  }

  void write(int64_t row, int64_t column, T value) {
    if (info_.format == MmFormat::coordinate) file_.write_numbers(row + 1, column + 1);
    if (!append_value(value)) {
      throw ValueError(fmt::format("the entry at ({}, {}) does not fit the field {}", row, column,
                                   keyword(info_.field)));
    }
    file_.end_line();
  }

  void commit() { file_.commit(); }

 private:
  // Returns false if the field cannot hold the value.
  bool append_parts(Real<T> real, Real<T> imaginary) {
    if (info_.field == MmField::pattern) return true;
    if (info_.field == MmField::complex) {
      file_.write_numbers(real, imaginary);
      return true;
    }
    if (imaginary != 0) return false;
    if (info_.field == MmField::real || std::is_integral_v<T>) {
      file_.write_numbers(real);
      return true;
    }
    const auto number = static_cast<double>(real);
    if (number != std::trunc(number) || std::abs(number) >= 0x1p63) return false;
    file_.write_numbers(static_cast<int64_t>(number));
    return true;
  }

  bool append_value(T value) {
    if constexpr (is_complex<T>) {
      return append_parts(value.real(), value.imag());
    } else {
      return append_parts(value, 0);
    }
  }

  TextOutput file_;
  io::MmInfo info_;
};

template <class T, class Index>
void require_symmetry(const sparse::Csr<T, Index>& host, const io::MmInfo& info) {
  const Index* indptr = host.indptr().data();
  const Index* indices = host.indices().data();
  const T* data = host.data().data();
  const bool is_pattern = info.field == MmField::pattern;
  for (int64_t row = 0; row < host.shape(0); ++row) {
    for (int64_t k = indptr[row]; k < indptr[row + 1]; ++k) {
      const int64_t column = indices[k];
      const int64_t across = lower_bound(indices, indptr[column], indptr[column + 1], row);
      const bool stored = across < indptr[column + 1] && indices[across] == row;
      const auto value = [&](int64_t position) { return is_pattern ? T(1) : data[position]; };
      require_mirrored(info.symmetry, row, column, value(k), stored ? value(across) : T(0));
    }
  }
}

}  // namespace

template <class T>
void write_dense(const std::filesystem::path& path, const Array<const T>& array,
                 const io::MmWriteOptions& options) {
  if (array.ndim() != 1 && array.ndim() != 2) {
    throw ShapeError(
        fmt::format("Matrix Market holds one or two axes, not shape {}", to_string(array.shape())));
  }
  const int64_t rows = array.shape(0);
  const int64_t columns = array.ndim() == 2 ? array.shape(1) : 1;
  io::MmInfo info = describe<T>(options.as_vector ? array.shape() : Shape(rows, columns),
                                MmFormat::array, options);
  info.entries = array.size();
  const std::vector<T> values = array.to_vector();
  EntryWriter<T> writer(path, info, options.comment);
  for (int64_t column = 0; column < columns && rows > 0; ++column) {
    for (int64_t row = info.symmetry == MmSymmetry::general ? 0 : column; row < rows; ++row) {
      const T value = values[row * columns + column];
      if (info.symmetry != MmSymmetry::general) {
        require_mirrored(info.symmetry, row, column, value, values[column * columns + row]);
      }
      if (row >= first_stored_row(info.symmetry, column)) writer.write(row, column, value);
    }
  }
  writer.commit();
}

#define CUSK_DENSE_WRITERS(T)                                                    \
  template void write_dense(const std::filesystem::path&, const Array<const T>&, \
                            const io::MmWriteOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_DENSE_WRITERS)
CUSK_DENSE_WRITERS(int32_t)
CUSK_DENSE_WRITERS(int64_t)

}  // namespace detail

namespace io {

template <class T, class Index>
void mmwrite(const std::filesystem::path& path, const sparse::Coo<T, Index>& matrix,
             const MmWriteOptions& options) {
  MmInfo info = detail::describe<T>(matrix.shape(), MmFormat::coordinate, options);
  sparse::Coo<T, Index> triplets = matrix;
  if (info.symmetry != MmSymmetry::general) {
    const auto host = matrix.to_csr().to(Device::cpu());
    detail::require_symmetry(host, info);
    triplets = host.to_coo();
  }
  const std::vector<Index> rows = triplets.row().to_vector();
  const std::vector<Index> columns = triplets.col().to_vector();
  const std::vector<T> values = triplets.data().to_vector();
  const auto is_written = [&](std::size_t k) {
    return rows[k] >= detail::first_stored_row(info.symmetry, columns[k]);
  };
  for (std::size_t k = 0; k < values.size(); ++k) info.entries += is_written(k) ? 1 : 0;

  detail::EntryWriter<T> writer(path, info, options.comment);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (is_written(k)) writer.write(rows[k], columns[k], values[k]);
  }
  writer.commit();
}

#define CUSK_SPARSE_WRITERS(T, Index)                                               \
  template void mmwrite(const std::filesystem::path&, const sparse::Coo<T, Index>&, \
                        const MmWriteOptions&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_SPARSE_WRITERS)

}  // namespace io
}  // namespace cusk
