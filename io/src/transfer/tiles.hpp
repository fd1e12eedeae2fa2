#pragma once

// Moves an array between a file and a device in tiles of one pinned block. Each thread takes the
// next tile, so the disk, the filters and the bus all work at once, in bounded memory.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "transfer/conversion.hpp"
#include "transfer/hyperslab.hpp"
#include "transfer/workers.hpp"

namespace cusk::detail {

/// An array in a file.
struct StoredArray {
  std::string subject;  ///< What an error calls it.
  Encoding encoding;
  Shape shape;
  Shape cell;  ///< Tiles are whole cells, so no two threads share one.
  int workers = available_workers();
};

// These move a tile's elements, in row-major order and in the stored encoding.
using TileReader = std::function<void(const Hyperslab&, std::byte*)>;
using TileWriter = std::function<void(const Hyperslab&, const std::byte*)>;

// The array has the shape slab.count, and any strides. With one worker, tiles come in order.
void read_tiles(const StoredArray& stored, const Hyperslab& slab, const TileReader& read,
                const UntypedArray& target);
void write_tiles(const StoredArray& stored, const Hyperslab& slab, const TileWriter& write,
                 const UntypedArray& source);

/// Host memory that is not initialized, so pages that a bad file never fills cost nothing.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes) : buffer_(static_cast<std::size_t>(bytes), Device::cpu()) {}
  std::byte* data() const { return static_cast<std::byte*>(buffer_.data()); }

 private:
  Buffer buffer_;
};

}  // namespace cusk::detail
