#include "cuda/pool.hpp"

#include <cstdint>

#include <cusk/core/error.hpp>

namespace cusk::detail {

Pool::Pool(Device device) : device_(device) {
  const OnGpu on(device);
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device.index()};
  check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  // By default every synchronization would hand the unused memory back to the driver.
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "configuring the memory pool");
}

void* Pool::allocate(std::size_t bytes, const Stream& stream) {
  const OnGpu on(device_);
  void* pointer = nullptr;
  cudaError_t status = cudaMallocFromPoolAsync(&pointer, bytes, pool_, stream.native());
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    check(cudaStreamSynchronize(stream.native()), "waiting for memory to be freed");
    trim();
    status = cudaMallocFromPoolAsync(&pointer, bytes, pool_, stream.native());
  }
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    return nullptr;
  }
  check(status, "allocating memory");
  const std::size_t held = held_bytes();
  if (last_held_bytes_.exchange(held) < held) ++growths_;
  return pointer;
}

void Pool::deallocate(void* pointer, std::size_t /*bytes*/, const Stream& stream) noexcept {
  try {
    const OnGpu on(device_);
    ignore(cudaFreeAsync(pointer, stream.native()));
  } catch (const Error&) {
    // CUDA has shut down, and the memory went with it.
  }
}

void Pool::trim() {
  check(cudaMemPoolTrimTo(pool_, 0), "trimming the memory pool");
  last_held_bytes_ = held_bytes();
}

std::size_t Pool::held_bytes() const {
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &bytes),
        "querying the memory pool");
  return bytes;
}

}  // namespace cusk::detail
