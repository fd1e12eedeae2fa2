#pragma once

#include <atomic>

#include <cusk/core/memory.hpp>
#include <cusk/internal/cuda_status.hpp>

namespace cusk::detail {

/// A private, stream-ordered CUDA pool that keeps its memory until it is trimmed.
class Pool final : public Allocator {
 public:
  explicit Pool(Device device);

  void* allocate(std::size_t bytes, const Stream& stream) override;
  void deallocate(void* pointer, std::size_t bytes, const Stream& stream) noexcept override;

  void trim();
  std::size_t held_bytes() const;
  std::size_t growths() const { return growths_; }

 private:
  Device device_;
  cudaMemPool_t pool_ = nullptr;
  std::atomic<std::size_t> last_held_bytes_ = 0;
  std::atomic<std::size_t> growths_ = 0;
};

}  // namespace cusk::detail
