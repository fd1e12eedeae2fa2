#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/sparse/coo.hpp>

namespace cusk::io {

enum class MmFormat { coordinate, array };
enum class MmField { real, integer, complex, pattern };
enum class MmSymmetry { general, symmetric, skew_symmetric, hermitian };

/// What a Matrix Market file's header says.
struct MmInfo {
  Shape shape{};             ///< (rows, columns), or (length,) for the `vector` object.
  std::int64_t entries = 0;  ///< In the file, so before mirroring.
  MmFormat format = MmFormat::coordinate;
  MmField field = MmField::real;
  MmSymmetry symmetry = MmSymmetry::general;
};

struct MmWriteOptions {
  detail::ByName by_name{};
  std::string comment{};

  /// By default that of the element type. `pattern` drops the values; any other field must hold
  /// them exactly.
  std::optional<MmField> field = std::nullopt;

  /// Anything but `general` writes the lower triangle, after checking that nothing is lost.
  MmSymmetry symmetry = MmSymmetry::general;

  /// Writes a one-dimensional array as the `vector` object, which SciPy cannot read.
  bool as_vector = false;
};

/// The element types of a dense Matrix Market array.
template <class T>
concept MmElement =
    detail::Scalar<T> || std::same_as<T, std::int64_t> || std::same_as<T, std::int32_t>;

}  // namespace cusk::io

namespace cusk::detail {

template <class T>
Array<T> read_dense(const std::filesystem::path& path, Device device);

template <class T>
void write_dense(const std::filesystem::path& path, const Array<const T>& array,
                 const io::MmWriteOptions& options);

}  // namespace cusk::detail

namespace cusk::io {

/// Reads only the header.
MmInfo mminfo(const std::filesystem::path& path);

/// Reads a file of either format, plain or compressed by gzip or bzip2, with symmetric entries
/// mirrored. Of an array file it keeps the entries that are not zero. A FormatError names the line.
template <class T = double, class Index = std::int32_t>
sparse::Coo<T, Index> mmread(const std::filesystem::path& path, Device device = Device::current());

/// Reads a file of either format into a dense array of shape mminfo(path).shape.
template <MmElement T = double>
Array<T> mmread_array(const std::filesystem::path& path, Device device = Device::current()) {
  return detail::read_dense<T>(path, device);
}

/// Writes the coordinate format, compressed if the name ends in .gz or .bz2. Values read back
/// exactly as T. On any error an existing file is left as it was. Waits.
template <class T, class Index>
void mmwrite(const std::filesystem::path& path, const sparse::Coo<T, Index>& matrix,
             const MmWriteOptions& options = {});

template <class T, class Index>
void mmwrite(const std::filesystem::path& path, const sparse::Csr<T, Index>& matrix,
             const MmWriteOptions& options = {}) {
  io::mmwrite(path, matrix.to_coo(), options);
}

/// Writes the array format, likewise. A one-dimensional array becomes one column.
template <ArrayLike A, MmElement T = typename std::remove_cvref_t<A>::value_type>
void mmwrite(const std::filesystem::path& path, A&& array, const MmWriteOptions& options = {}) {
  detail::write_dense<T>(path, std::forward<A>(array).eval(), options);
}

}  // namespace cusk::io
