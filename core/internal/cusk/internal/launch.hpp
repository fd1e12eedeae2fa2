#pragma once

// The launch layer. All work of both back ends passes through here, so that it can be recorded.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#include <cusk/core/buffer.hpp>
#include <cusk/core/device.hpp>

namespace cusk::detail {

/// How a kernel would like to be spread over a GPU when there is enough work.
struct Tiling {
  int threads = 256;
  int items_per_thread = 4;

  /// Starts at the last block, whose data a forward pass has left in the cache. Changes no result.
  bool backwards = false;

  constexpr Tiling heading(bool back) const { return {threads, items_per_thread, back}; }
};

/// Block b, a thread block or an OpenMP task, takes the items from b * items_per_block on.
struct Grid {
  std::int64_t blocks = 1;
  int threads = 1;
  std::int64_t items_per_block = 1;
  bool backwards = false;
  std::uint16_t shared_bytes = 0;  ///< At most 48 KiB.
};

/// Depends on nothing but its arguments, which gives reductions their fixed order.
Grid plan_grid(Device device, std::int64_t items, Tiling tiling, std::int64_t max_blocks);

/// A trivially copyable closure. A std::function for each kernel would take a third of the time
/// that compiling the kernel does.
struct PlainClosure {
  void (*call)(const void* bytes, std::int64_t block);
  const void* bytes;
  std::size_t size;
};

void launch_plain_on_cpu(std::int64_t blocks, PlainClosure block);
void launch_any_on_cpu(std::int64_t blocks, std::function<void(std::int64_t)> block);

/// Runs `block(b)` for each block, in parallel. It must not throw.
template <class Block>
void launch_on_cpu(std::int64_t blocks, const Block& block) {
  if constexpr (std::is_trivially_copyable_v<Block> &&
                alignof(Block) <= alignof(std::max_align_t)) {
    const auto call = [](const void* bytes, std::int64_t b) {
      (*static_cast<const Block*>(bytes))(b);
    };
    launch_plain_on_cpu(blocks, {call, &block, sizeof block});
  } else {
    launch_any_on_cpu(blocks, block);
  }
}

/// Submits a __global__ function to the device's current stream.
void launch_on_gpu(Device device, const void* kernel, const Grid& grid, void** arguments);

/// Sets the bytes to zero, on the current stream.
void clear(const Buffer& buffer);

/// Waits for the current stream and copies the first `bytes` bytes to the host.
void download(const Buffer& buffer, void* host, std::size_t bytes);

template <class Item>
Item download(const Buffer& buffer) {
  Item item{};
  download(buffer, &item, sizeof item);
  return item;
}

}  // namespace cusk::detail
