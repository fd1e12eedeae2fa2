#include "transfer/tiles.hpp"

#include <algorithm>
#include <atomic>

#include <cusk/internal/host_access.hpp>
#include <cusk/internal/operands.hpp>

#include "files/progress.hpp"

namespace cusk::detail {
namespace {

using std::int64_t;

constexpr int64_t smallest_tile_bytes = int64_t{1} << 18;
constexpr int64_t host_budget_bytes = int64_t{384} << 20;

// Its packed and unpacked bytes, its stored and converted elements, and one between two filters.
constexpr int64_t copies_of_a_tile = 5;

void for_each_tile(const StoredArray& stored, const Hyperslab& slab, const UntypedArray& array,
                   const std::function<void(const Hyperslab&, const UntypedArray&)>& move) {
  forbid_in_recording("reading or writing a file");
  if (array.size() == 0) return;
  const int64_t element_bytes = std::max(stored.encoding.dtype.bytes, array.dtype.bytes);
  const int64_t share = array.size() / (int64_t{2} * stored.workers) * element_bytes;
  const int64_t tile_bytes = std::clamp<int64_t>(share, smallest_tile_bytes, pinned_block_bytes);
  const Shape tile = grown(stored.cell, stored.shape, tile_bytes / element_bytes);
  const Partition tiles(slab, tile);
  const int64_t affordable =
      host_budget_bytes / copies_of_a_tile / element_bytes / checked_size(tile, dtype_of<bool>());
  const auto workers = std::min<int64_t>({stored.workers, tiles.size(), affordable});

  std::atomic<int64_t> next = 0;
  run_workers(static_cast<int>(workers), array.buffer.device(), [&] {
    const int64_t number = next++;
    if (number >= tiles.size()) return false;
    report_progress(number, tiles.size());
    const Partition::Piece piece = tiles[number];
    move(piece.slab, box_of(array, piece.position, piece.slab.count));
    return true;
  });
  report_progress(1, 1);
}

}  // namespace

void read_tiles(const StoredArray& stored, const Hyperslab& slab, const TileReader& read,
                const UntypedArray& target) {
  prepare_to_write(target);
  const Conversion convert{stored.encoding, {target.dtype}, stored.subject};
  for_each_tile(stored, slab, target, [&](const Hyperslab& tile, const UntypedArray& part) {
    produce_on_host(part, [&](std::byte* elements) {
      if (convert.is_identity()) return read(tile, elements);
      const Scratch raw(tile.size() * stored.encoding.dtype.bytes);
      read(tile, raw.data());
      convert(raw.data(), elements, tile.size());
    });
  });
}

void write_tiles(const StoredArray& stored, const Hyperslab& slab, const TileWriter& write,
                 const UntypedArray& source) {
  const Conversion convert{{source.dtype}, stored.encoding, stored.subject};
  for_each_tile(stored, slab, source, [&](const Hyperslab& tile, const UntypedArray& part) {
    consume_on_host(part, [&](const std::byte* elements) {
      if (convert.is_identity()) return write(tile, elements);
      const Scratch raw(tile.size() * stored.encoding.dtype.bytes);
      convert(elements, raw.data(), tile.size());
      write(tile, raw.data());
    });
  });
}

}  // namespace cusk::detail
