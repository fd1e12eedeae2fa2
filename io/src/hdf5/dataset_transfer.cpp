// Three ways for elements to move: at a file offset, chunk by chunk, or through the library. Only
// the last holds the lock while it works, so it is left for what the others cannot do.

#include <algorithm>
#include <array>
#include <functional>

#include <fmt/core.h>

#include <cusk/internal/trace.hpp>
#include <cusk/io/error.hpp>

#include "hdf5/dataset.hpp"
#include "hdf5/driver.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

// cusk's driver hides a failed write from the library, so the library's success proves nothing.
void require_written(const Descriptor& file) {
  if (file.journaled) file.journaled->require_no_failure();
}

}  // namespace

std::optional<ContiguousArray> Dataset::as_contiguous() const {
  const Lock lock;
  if (!type_.in_file || H5Pget_layout(properties_) != H5D_CONTIGUOUS ||
      H5Pget_external_count(properties_) != 0 || H5Dget_storage_size(id_) == 0) {
    return std::nullopt;
  }
  const auto offset = static_cast<int64_t>(H5Dget_offset(id_));
  const int number = descriptor_of(id_, reading_);
  return ContiguousArray({number, container_.descriptor().name, journaled_file(number)}, offset,
                         stored_.subject, stored_.encoding, stored_.shape);
}

bool Dataset::has_plain_chunks() const {
  const Lock lock;
  unsigned options = 0;
  return chunks_ && type_.in_file && pipeline_.runs_here() &&
         H5Pget_chunk_opts(properties_, &options) >= 0 && options == 0;
}

bool Dataset::covers_whole_chunks(const Hyperslab& slab) const {
  const Lock lock;
  H5D_fill_value_t fill = H5D_FILL_VALUE_ERROR;
  H5Pfill_value_defined(properties_, &fill);
  // What a chunk holds past the edge shows when the dataset grows, and cusk pads with zeros.
  const bool may_pad = fill != H5D_FILL_VALUE_USER_DEFINED;
  for (int axis = 0; axis < slab.rank(); ++axis) {
    const int64_t end = slab.start[axis] + slab.count[axis];
    const int64_t chunk = (*chunks_)[axis];
    const bool ends_well = end % chunk == 0 || (may_pad && end == stored_.shape[axis]);
    if (slab.step[axis] != 1 || slab.start[axis] % chunk != 0 || !ends_well) return false;
  }
  return true;
}

UntypedArray Dataset::read(const io::Selection& selection, DType dtype, Device device) const {
  require_readable();
  const Selected selected = select(selection);
  UntypedArray array = allocate(dtype, selected.shape(), device);
  // Second, so that what no device holds is an OutOfMemoryError. No page has been touched yet.
  require_modest(selected.slab(), dtype);
  read(selected.slab(), selected.in_stored_order(array));
  return array;
}

void Dataset::read(const Hyperslab& slab, const UntypedArray& target) const {
  const Phase phase("HDF5 read");
  if (slab.size() == 0) return;
  if (packing_ && packing_->changes_values()) return read_unpacked(slab, target);
  if (const auto contiguous = as_contiguous()) return contiguous->read(slab, target);
  if (has_plain_chunks()) {
    return read_tiles(stored_, slab, std::bind_front(&Dataset::read_chunks, this), target);
  }
  read_tiles(through_library(), slab, std::bind_front(&Dataset::read_by_library, this), target);
}

void Dataset::read_unpacked(const Hyperslab& slab, const UntypedArray& target) const {
  const Packing& packing = packing_.value();
  const bool by_chunks = has_plain_chunks();
  const StoredArray stored = by_chunks ? stored_ : through_library();
  StoredArray unpacked = stored;
  unpacked.encoding = {packing.type_for(target.dtype)};
  const auto read_tile = [&](const Hyperslab& tile, std::byte* elements) {
    const Scratch raw(tile.size() * stored.encoding.dtype.bytes);
    by_chunks ? read_chunks(tile, raw.data()) : read_by_library(tile, raw.data());
    packing.unpack({stored.encoding, unpacked.encoding, stored.subject}, raw.data(), elements,
                   tile.size());
  };
  read_tiles(unpacked, slab, read_tile, target);
}

void Dataset::write(const Hyperslab& slab, const UntypedArray& source) const {
  const Phase phase("HDF5 write");
  if (slab.size() == 0) return;
  if (!chunks_) allocate_storage();
  if (const auto contiguous = as_contiguous()) return contiguous->write(slab, source);
  if (has_plain_chunks() && covers_whole_chunks(slab)) {
    return write_tiles(stored_, slab, std::bind_front(&Dataset::write_chunks, this), source);
  }
  write_tiles(through_library(), slab, std::bind_front(&Dataset::write_by_library, this), source);
}

// The library gives a dataset its place in the file at the first write, so one element is
// rewritten.
void Dataset::allocate_storage() const {
  {
    const Lock lock;
    if (H5Dget_storage_size(id_) > 0) return;
  }
  const int64_t bytes =
      checked_size(stored_.shape, stored_.encoding.dtype) * stored_.encoding.dtype.bytes;
  // Once without the lock, because it can be slow, and once with it, because only that is certain.
  container_.reserve(bytes);
  const Lock lock;
  container_.reserve(bytes);
  std::array<std::byte, sizeof(std::complex<double>)> element{};
  const Hyperslab first = Hyperslab::whole(filled(stored_.shape.size(), 1));
  read_by_library(first, element.data());
  write_by_library(first, element.data());
}

StoredArray Dataset::through_library() const {
  return {stored_.subject, {stored_.encoding.dtype}, stored_.shape, stored_.cell, 1};
}

std::pair<Id, Id> Dataset::spaces_for(const Hyperslab& tile) const {
  Id in_file = reading_.own(H5Dget_space(id_));
  if (tile.rank() > 0) {
    reading_(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, extents_of(tile.start).data(),
                                 extents_of(tile.step).data(), extents_of(tile.count).data(),
                                 nullptr));
  }
  return {reading_.own(H5Screate_simple(tile.rank(), extents_of(tile.count).data(), nullptr)),
          std::move(in_file)};
}

void Dataset::read_by_library(const Hyperslab& tile, std::byte* elements) const {
  // Where a dataset has neither storage nor a fill value, the library writes nothing.
  std::fill_n(elements, tile.size() * stored_.encoding.dtype.bytes, std::byte{0});
  const Lock lock;
  const auto [in_memory, in_file] = spaces_for(tile);
  reading_(H5Dread(id_, type_.in_memory, in_memory, in_file, H5P_DEFAULT, elements));
}

void Dataset::write_by_library(const Hyperslab& tile, const std::byte* elements) const {
  const Lock lock;
  constexpr int64_t index_bytes = 256;
  if (chunks_) {
    container_.reserve(Partition(tile, *chunks_).size() * (chunk_bytes() * 9 / 8 + index_bytes));
  }
  const auto [in_memory, in_file] = spaces_for(tile);
  writing_(H5Dwrite(id_, type_.in_memory, in_memory, in_file, H5P_DEFAULT, elements));
  require_written(container_.descriptor());
}

std::optional<ChunkBytes> Dataset::fetch_chunk(const Shape& corner) const {
  const Lock lock;
  const auto offsets = extents_of(corner);
  hsize_t bytes = 0;
  if (H5Dget_chunk_storage_size(id_, offsets.data(), &bytes) < 0 || bytes == 0) return std::nullopt;
  if (bytes > 2 * static_cast<hsize_t>(chunk_bytes()) + 1024) {
    throw io::FormatError(fmt::format("{} is damaged: a chunk of {} bytes is stored in {}",
                                      stored_.subject, chunk_bytes(), bytes));
  }
  ChunkBytes chunk(static_cast<int64_t>(bytes));
  const ExpectedChunk expected(bytes);
  reading_(
      H5Dread_chunk(id_, H5P_DEFAULT, offsets.data(), &chunk.skipped_filters, chunk.memory.data()));
  return chunk;
}

void Dataset::read_chunks(const Hyperslab& tile, std::byte* elements) const {
  const Encoding encoding = stored_.encoding;
  const Partition pieces(tile, *chunks_);
  for (int64_t number = 0; number < pieces.size(); ++number) {
    const Partition::Piece piece = pieces[number];
    const Hyperslab& slab = piece.slab;
    const auto deliver = [&](const Scratch& from, const Placement& placement) {
      copy_box(elements, Placement::at(piece.position, tile.count), from.data(), placement,
               slab.count, encoding.dtype.bytes);
    };
    if (auto chunk = fetch_chunk(piece.corner)) {
      deliver(pipeline_.decode(std::move(*chunk), chunk_bytes()).memory,
              Placement::of(slab, *chunks_, piece.corner));
      continue;
    }
    // The library knows the value of a chunk that was never written, and the cause of any damage.
    const Scratch native(slab.size() * encoding.dtype.bytes);
    const Scratch as_stored(slab.size() * encoding.dtype.bytes);
    read_by_library(slab, native.data());
    Conversion{{encoding.dtype}, encoding, stored_.subject}(native.data(), as_stored.data(),
                                                            slab.size());
    deliver(as_stored, {0, row_major_strides(slab.count)});
  }
}

void Dataset::write_chunks(const Hyperslab& tile, const std::byte* elements) const {
  const Partition pieces(tile, *chunks_);
  for (int64_t number = 0; number < pieces.size(); ++number) {
    const auto [slab, position, corner] = pieces[number];
    ChunkBytes chunk(chunk_bytes());
    if (slab.count != *chunks_) std::fill_n(chunk.memory.data(), chunk.size, std::byte{0});
    copy_box(chunk.memory.data(), Placement::of(slab, *chunks_, corner), elements,
             Placement::at(position, tile.count), slab.count, stored_.encoding.dtype.bytes);
    chunk = pipeline_.encode(std::move(chunk));
    const Lock lock;
    container_.reserve(chunk.size);
    writing_(H5Dwrite_chunk(id_, H5P_DEFAULT, chunk.skipped_filters, extents_of(corner).data(),
                            chunk.size, chunk.memory.data()));
    require_written(container_.descriptor());
  }
}

}  // namespace cusk::detail::hdf5
