#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include <cusk/core/memory.hpp>
#include <cusk/internal/cuda_status.hpp>

namespace cusk::detail {

/// A private, stream-ordered CUDA pool that keeps its memory until it is trimmed. On a GPU
/// without pools, such as a vGPU, it makes plain allocations, and freeing one waits.
class Pool final : public Allocator {
 public:
  explicit Pool(Device device);

  void* allocate(std::size_t bytes, const Stream& stream) override;
  void deallocate(void* pointer, std::size_t bytes, const Stream& stream) noexcept override;

  /// Waits for `stream`, so that what it has freed goes too.
  void trim(const Stream& stream);
  std::size_t held_bytes() const;
  std::size_t growths() const { return growths_; }

 private:
  /// A small block that waits for the next request of its size on its stream. The driver takes as
  /// long to free and allocate it as to launch a kernel.
  struct Spare {
    void* pointer;
    std::size_t bytes;
    Stream stream;
  };

  void* take_spare(std::size_t bytes, const Stream& stream);
  cudaError_t request(void** pointer, std::size_t bytes, const Stream& stream);
  void free(const Spare& block) noexcept;

  Device device_;
  cudaMemPool_t pool_ = nullptr;  ///< Null if the GPU has none.
  std::atomic<std::size_t> plain_bytes_ = 0;
  std::atomic<std::size_t> last_held_bytes_ = 0;
  std::atomic<std::size_t> growths_ = 0;
  bool keeps_spares_;
  std::mutex spares_mutex_;
  std::vector<Spare> spares_;  ///< The oldest first.
};

}  // namespace cusk::detail
