#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <cusk/core/buffer.hpp>
#include <cusk/internal/launch.hpp>

namespace cusk::detail {

/// Work memory for any number of reductions in a row, each over at most `items` items.
class ReductionScratch {
 public:
  static constexpr std::size_t max_sum_bytes = 64;

  ReductionScratch(Device device, std::int64_t items)
      : max_blocks_(std::min<std::int64_t>(items / 256 + 1, 16384)),
        buffer_(2 * max_sum_bytes * static_cast<std::size_t>(max_blocks_), device) {
    clear(buffer_);
  }

  Device device() const { return buffer_.device(); }
  std::int64_t max_blocks() const { return max_blocks_; }

  /// A PostedSum for each block of a GPU, which each reduction leaves empty.
  void* partial_sums() const { return buffer_.data(); }

 private:
  std::int64_t max_blocks_;
  Buffer buffer_;
};

}  // namespace cusk::detail
