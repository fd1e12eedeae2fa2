#pragma once

// One set of functions for every format: HDF5, .npy, .npz, Matrix Market and text tables.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/io/bundle.hpp>
#include <cusk/io/entry.hpp>

namespace cusk::io {

enum class Format { hdf5, npy, npz, matrix_market, text };

std::string to_string(Format format);

/// Whether a file of this format holds its arrays under names, and so can hold several.
inline bool has_names(Format format) { return format == Format::hdf5 || format == Format::npz; }

struct LoadOptions {
  detail::ByName by_name{};

  /// A dataset, a member or a column. It may be left out if the file holds one array or matrix.
  std::string name{};
  Device device = Device::current();

  // What a table does not say itself. Left open, the rules of docs/io.md decide, or an error asks.
  std::optional<bool> header = std::nullopt;         ///< Whether a line names the columns.
  std::optional<bool> decimal_comma = std::nullopt;  ///< Whether "1,5" is one and a half.
  std::optional<bool> triplets = std::nullopt;  ///< Whether each line is row, column and value.
  int index_base = 1;                           ///< The first row and column of triplets: 0 or 1.

  /// Applies netCDF's `scale_factor`, `add_offset` and `_FillValue`, as xarray does.
  bool unpack = true;

  /// Reads what an HDF5 file names outside its own folder, through links or as its storage.
  bool allow_outside = false;

  /// Lifts the limit on how much a small file may unpack to.
  bool allow_huge = false;
};

struct SaveOptions {
  detail::ByName by_name{};

  /// For HDF5 and .npz. With a name, an existing file keeps all else that it holds.
  std::string name{};

  /// For HDF5 and .npz. By default only a sparse .npz is compressed, as in SciPy.
  std::optional<bool> compressed = std::nullopt;

  /// By default the extension says: .h5 or .hdf5, .npy, .npz, .mtx, and .txt, .csv or .tsv.
  std::optional<Format> format = std::nullopt;

  std::string comment{};  ///< For Matrix Market, and as an attribute for HDF5.
};

}  // namespace cusk::io

namespace cusk::detail {
UntypedArray load_array(const std::filesystem::path& path, DType dtype,
                        const io::LoadOptions& options);
csr::Matrix load_matrix(const std::filesystem::path& path, DType dtype, DType index_type,
                        const io::LoadOptions& options);
}  // namespace cusk::detail

namespace cusk::io {

/// The format of an existing file, by its first bytes.
Format format_of(const std::filesystem::path& path);

/// The format that save() gives a path. Throws ValueError for an extension that names none.
Format format_for(const std::filesystem::path& path);

/// What a file holds, or one of its groups, by name.
std::vector<Entry> list(const std::filesystem::path& path, std::string_view group = "");
std::vector<Entry> list(const std::filesystem::path& path, const LoadOptions& options);

/// One entry. The name may be left out as in LoadOptions.
Entry info(const std::filesystem::path& path, std::string_view name = "");
Entry info(const std::filesystem::path& path, const LoadOptions& options);

/// Throws FormatError if T cannot hold a value exactly; decimal text is rounded once. A sparse
/// matrix is made dense.
template <detail::Element T = double>
Array<T> load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return Array<T>(detail::load_array(path, detail::dtype_of<T>(), options));
}

/// Likewise. Of a dense matrix it keeps the entries that are not zero.
template <detail::Scalar T = double, sparse::IndexType Index = std::int32_t>
sparse::Csr<T, Index> load_csr(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return sparse::Csr<T, Index>(
      detail::load_matrix(path, detail::dtype_of<T>(), detail::dtype_of<Index>(), options));
}

/// All arrays and matrices of a file, or those at and below `options.name`, each in its own type.
/// What has no name in its file is called "data".
Bundle load_all(const std::filesystem::path& path, const LoadOptions& options = {});

/// Writes an array, an expression, a number or a CSR matrix, which .npy and text hold as dense.
/// On any error an existing file is left as it was. Waits.
void save(const std::filesystem::path& path, const detail::Storable& item,
          const SaveOptions& options = {});

/// The same for a named set, in HDF5 or .npz. `options.name` is a group to put it in.
void save_all(const std::filesystem::path& path, const Bundle& bundle,
              const SaveOptions& options = {});

// NumPy's and SciPy's names. They write their format whatever the extension, and add none.

inline void savez(const std::filesystem::path& path, const Bundle& bundle) {
  save_all(path, bundle, {.compressed = false, .format = Format::npz});
}
inline void savez_compressed(const std::filesystem::path& path, const Bundle& bundle) {
  save_all(path, bundle, {.compressed = true, .format = Format::npz});
}
template <class T, class Index>
void save_npz(const std::filesystem::path& path, const sparse::Csr<T, Index>& matrix) {
  save(path, matrix, {.format = Format::npz});
}
template <detail::Scalar T = double, sparse::IndexType Index = std::int32_t>
sparse::Csr<T, Index> load_npz(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return load_csr<T, Index>(path, options);
}
inline void savetxt(const std::filesystem::path& path, const detail::Storable& array) {
  save(path, array, {.format = Format::text});
}
template <detail::Element T = double>
Array<T> loadtxt(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return load<T>(path, options);
}

}  // namespace cusk::io
