#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "hdf5/library.hpp"
#include "transfer/tiles.hpp"

namespace cusk::detail::hdf5 {

/// Teaches the library h5py's LZF filter, unless it knows one. The caller holds the lock.
void register_lzf();

/// A chunk's bytes at some stage between the file and the array.
struct ChunkBytes {
  explicit ChunkBytes(std::int64_t count) : memory(count), size(count) {}
  Scratch memory;
  std::int64_t size;
  std::uint32_t skipped_filters = 0;  ///< One bit for each.
};

/// A dataset's filters. cusk runs gzip, shuffle and LZF itself, outside the lock.
class Pipeline {
 public:
  Pipeline() = default;

  /// From a dataset's creation properties. The caller holds the lock.
  Pipeline(hid_t properties, const Check& check);

  bool empty() const { return filters_.empty(); }
  bool runs_here() const;

  /// Throws FormatError for a filter that neither cusk nor the library has.
  void require_available() const;

  /// Such as ", shuffle, gzip".
  std::string description() const;

  /// Throws FormatError unless the result has `bytes` bytes.
  ChunkBytes decode(ChunkBytes chunk, std::int64_t bytes) const;
  ChunkBytes encode(ChunkBytes chunk) const;

 private:
  struct Filter {
    H5Z_filter_t id;
    std::string name;
    unsigned parameter;  // gzip's level, or shuffle's element size.
  };

  std::string subject_;
  std::vector<Filter> filters_;
};

}  // namespace cusk::detail::hdf5
