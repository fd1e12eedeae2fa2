#include "transfer/contiguous.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

namespace cusk::detail {
namespace {

using std::int64_t;

// Gaps within a stretch of this size are cheaper to read along than to skip by another call.
constexpr int64_t stretch_bytes = int64_t{1} << 16;

// Most file systems let one thread at a time write to a file. The others fetch their next tile.
constexpr int most_writers = 4;

}  // namespace

ContiguousArray::ContiguousArray(Descriptor file, int64_t offset, std::string subject,
                                 Encoding encoding, const Shape& shape)
    : file_(std::move(file)),
      offset_(offset),
      stored_{std::move(subject), encoding, shape,
              grown(filled(shape.size(), 1), shape, stretch_bytes / encoding.dtype.bytes)} {}

void ContiguousArray::require_complete() const {
  const DType dtype = stored_.encoding.dtype;
  const int64_t needed = checked_size(stored_.shape, dtype) * dtype.bytes;
  const int64_t present = offset_ < 0 ? 0 : std::max<int64_t>(file_.size() - offset_, 0);
  if (needed > present) {
    throw io::FormatError(fmt::format("{} is truncated: shape {} of {} needs {} bytes, and has {}",
                                      stored_.subject, to_string(stored_.shape), name_of(dtype),
                                      needed, present));
  }
}

template <class Visit>
void ContiguousArray::for_each_stretch(const Hyperslab& tile, const Visit& visit) const {
  const int bytes = stored_.encoding.dtype.bytes;
  const Shape origin = filled(tile.rank(), 0);
  const auto visit_part = [&](const Hyperslab& part, const Shape& position) {
    const Placement in_file = Placement::of(part, stored_.shape, origin);
    visit(offset_ + in_file.offset * bytes, in_file.span(part.count) * bytes,
          Placement{0, in_file.strides}, Placement::at(position, tile.count), part);
  };
  if (Placement::of(tile, stored_.shape, origin).span(tile.count) == tile.size()) {
    return visit_part(tile, origin);
  }
  const Partition stretches(tile, stored_.cell);
  for (int64_t number = 0; number < stretches.size(); ++number) {
    const Partition::Piece piece = stretches[number];
    visit_part(piece.slab, piece.position);
  }
}

void ContiguousArray::read(const Hyperslab& slab, const UntypedArray& target) const {
  const int size = stored_.encoding.dtype.bytes;
  const auto read_tile = [&](const Hyperslab& tile, std::byte* elements) {
    for_each_stretch(tile, [&](int64_t offset, int64_t bytes, const Placement& in_stretch,
                               const Placement& in_tile, const Hyperslab& part) {
      if (bytes == part.size() * size) {
        return file_.read_at(offset, elements + in_tile.offset * size, bytes);
      }
      const Scratch stretch(bytes);
      file_.read_at(offset, stretch.data(), bytes);
      copy_box(elements, in_tile, stretch.data(), in_stretch, part.count, size);
    });
  };
  read_tiles(stored_, slab, read_tile, target);
}

void ContiguousArray::write(const Hyperslab& slab, const UntypedArray& source) const {
  const int size = stored_.encoding.dtype.bytes;
  const auto write_tile = [&](const Hyperslab& tile, const std::byte* elements) {
    for_each_stretch(tile, [&](int64_t offset, int64_t bytes, const Placement& in_stretch,
                               const Placement& in_tile, const Hyperslab& part) {
      if (bytes == part.size() * size) {
        return file_.write_at(offset, elements + in_tile.offset * size, bytes);
      }
      const Scratch stretch(bytes);
      file_.read_at(offset, stretch.data(), bytes);
      copy_box(stretch.data(), in_stretch, elements, in_tile, part.count, size);
      file_.write_at(offset, stretch.data(), bytes);
    });
  };
  StoredArray stored = stored_;
  stored.workers = std::min(stored.workers, most_writers);
  write_tiles(stored, slab, write_tile, source);
}

}  // namespace cusk::detail
