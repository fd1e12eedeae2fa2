#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/core/device.hpp>
#include <cusk/core/slice.hpp>

namespace cusk::io {

enum class Mode {
  read,
  write,   ///< A new file, which takes the place of any old one at close().
  append,  ///< Changes a file, all or nothing at each flush. Creates it if it is missing.
};

/// How a file is read. LoadOptions has the same fields.
struct OpenOptions {
  detail::ByName by_name{};

  /// In Mode::read, applies netCDF's `scale_factor`, `add_offset` and `_FillValue` as xarray does,
  /// and hides those attributes.
  bool unpack = true;

  /// Reads what the file names outside its own folder, through links or as its storage.
  bool allow_outside = false;

  /// Lifts the limit on how much a small file may unpack to.
  bool allow_huge = false;
};

/// How a new dataset is stored.
struct WriteOptions {
  detail::ByName by_name{};

  /// By default none, or about 1 MiB each where a filter or appending needs them.
  std::optional<Shape> chunks = std::nullopt;

  int gzip = 0;             ///< From 1, the fastest, to 9. 0 does not compress.
  bool shuffle = false;     ///< Groups the elements' bytes by significance, which helps gzip.
  bool appendable = false;  ///< Lets append() and resize() change the first axis.
};

struct BlockOptions {
  detail::ByName by_name{};
  std::size_t max_bytes = std::size_t{256} << 20;
  Device device = Device::current();
};

/// Part of a dataset, by NumPy's rules for integers, `slice` and `ellipsis`: `{3, slice(0, 8, 2)}`.
class Selection {
 public:
  /// Everything.
  Selection() = default;

  template <detail::IsSubscript... Subscripts>
  Selection(Subscripts... subscripts) : subscripts_{detail::to_subscript(subscripts)...} {}

  /// One slice for each of the first axes.
  Selection(const std::vector<Slice>& slices) : subscripts_(slices.begin(), slices.end()) {}

  // For cusk's own modules.
  const std::vector<detail::Subscript>& untyped() const { return subscripts_; }

 private:
  std::vector<detail::Subscript> subscripts_;
};

}  // namespace cusk::io
