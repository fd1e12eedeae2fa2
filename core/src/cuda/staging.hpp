#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include <cusk/internal/cuda_status.hpp>
#include <cusk/internal/host_access.hpp>

namespace cusk::detail {

class PinnedRing;

/// Copies between pageable host memory and the current GPU through reused pinned blocks, filling
/// one block while the bus carries another.
class Staging {
 public:
  Staging();
  ~Staging();

  void upload(void* target, const void* host, std::size_t bytes, cudaStream_t stream);
  void download(void* host, const void* source, std::size_t bytes, cudaStream_t stream);
  void produce(void* target, std::size_t bytes, const Producer& producer, cudaStream_t stream);
  void consume(const void* source, std::size_t bytes, const Consumer& consumer,
               cudaStream_t stream);

  /// On the device's current stream, for one pinned block at most.
  void download_by_kernel(void* host, const void* source, std::size_t bytes, Device device);

 private:
  // A transfer has a ring to itself, so it never waits for another thread or another stream.
  std::shared_ptr<PinnedRing> lease(cudaStream_t stream);

  std::mutex mutex_;
  std::vector<std::unique_ptr<PinnedRing>> idle_;
};

}  // namespace cusk::detail
