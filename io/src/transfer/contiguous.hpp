#pragma once

#include "files/descriptor.hpp"
#include "transfer/tiles.hpp"

namespace cusk::detail {

/// An array that lies in a file as it would in memory: a .npy, or a plain HDF5 dataset.
class ContiguousArray {
 public:
  ContiguousArray(Descriptor file, std::int64_t offset, std::string subject, Encoding encoding,
                  const Shape& shape);

  /// Throws FormatError if the file is too short for the array.
  void require_complete() const;

  void read(const Hyperslab& slab, const UntypedArray& target) const;
  void write(const Hyperslab& slab, const UntypedArray& source) const;

 private:
  // Calls `visit(offset, bytes, where in those bytes, where in the tile, part)` for stretches of
  // the file that hold the tile's elements, and perhaps others in between.
  template <class Visit>
  void for_each_stretch(const Hyperslab& tile, const Visit& visit) const;

  Descriptor file_;
  std::int64_t offset_;
  StoredArray stored_;
};

}  // namespace cusk::detail
