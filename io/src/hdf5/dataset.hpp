#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <cusk/io/entry.hpp>

#include "hdf5/container.hpp"
#include "hdf5/filters.hpp"
#include "hdf5/packing.hpp"
#include "hdf5/types.hpp"
#include "transfer/contiguous.hpp"

namespace cusk::detail::hdf5 {

/// An open dataset, with the extent that it had when it was opened.
class Dataset {
 public:
  Dataset(Container& container, const std::string& name, Id id);

  const io::Entry& entry() const { return entry_; }
  const Shape& stored_shape() const { return stored_.shape; }
  const std::optional<Shape>& chunks() const { return chunks_; }

  /// Whether the entry's axes are the stored ones in reverse, as MATLAB's are.
  bool is_transposed() const { return transposed_; }
  Selected select(const io::Selection& selection) const {
    return {selection, stored_.shape, transposed_};
  }

  /// Whether reads apply netCDF's attributes.
  bool is_packed() const { return packing_.has_value(); }

  /// Throws FormatError for what would stop a read, before memory is set aside for it.
  void require_readable() const;

  /// What reading a part counts against the size limit. It comes after require_readable().
  double unpacked_bytes(const Hyperslab& slab) const;

  /// Throws FormatError if reading the part as `dtype` is past the size limit.
  void require_modest(const Hyperslab& slab, DType dtype) const;

  /// Throws ValueError if a write could change another file, or lose a value.
  void require_changeable() const;

  /// All of a selection, in a new array.
  UntypedArray read(const io::Selection& selection, DType dtype, Device device) const;

  // The array has the shape slab.count.
  void read(const Hyperslab& slab, const UntypedArray& target) const;
  void write(const Hyperslab& slab, const UntypedArray& source) const;

  /// The length of the first axis as it is now.
  std::int64_t length() const;

  /// Throws ValueError unless the dataset was made to allow that length.
  void set_length(std::int64_t length);

 private:
  void describe();
  void apply_matlab_conventions();
  void apply_netcdf_conventions();
  void read_unpacked(const Hyperslab& slab, const UntypedArray& target) const;
  std::optional<ContiguousArray> as_contiguous() const;
  bool has_plain_chunks() const;
  bool covers_whole_chunks(const Hyperslab& slab) const;
  std::int64_t chunk_bytes() const;
  void allocate_storage() const;

  // Tiles by way of the library.
  StoredArray through_library() const;
  std::pair<Id, Id> spaces_for(const Hyperslab& tile) const;
  void read_by_library(const Hyperslab& tile, std::byte* elements) const;
  void write_by_library(const Hyperslab& tile, const std::byte* elements) const;

  // Tiles of chunks that cusk filters itself.
  void read_chunks(const Hyperslab& tile, std::byte* elements) const;
  void write_chunks(const Hyperslab& tile, const std::byte* elements) const;
  std::optional<ChunkBytes> fetch_chunk(const Shape& corner) const;

  Container& container_;
  Id id_;
  Check reading_;
  Check writing_;
  Id properties_;
  ElementType type_;
  Pipeline pipeline_;
  std::optional<Shape> chunks_;
  StoredArray stored_;
  io::Entry entry_;
  bool transposed_ = false;
  std::optional<Packing> packing_;
  mutable double bytes_in_other_files_ = 0;
};

/// Throws FormatError if the dataset keeps its elements in its header, and has too few there:
/// the library would read past their end.
void require_compact_storage(hid_t dataset, hid_t properties, double bytes, const Check& check);

/// A dataset with no storage yet. Unless it is `zeroed`, every element must be written.
Dataset create_dataset(Container& container, const std::string& name, DType dtype,
                       const Shape& shape, const io::WriteOptions& options, bool zeroed);

}  // namespace cusk::detail::hdf5
