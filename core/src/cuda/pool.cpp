#include "cuda/pool.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>

#include <cusk/core/error.hpp>

#include "runtime/stream_state.hpp"

namespace cusk::detail {
namespace {
constexpr std::size_t max_spares = 16;
constexpr std::size_t max_spare_bytes = std::size_t{1} << 20;
}  // namespace

Pool::Pool(Device device) : device_(device) {
  const char* setting = std::getenv("CUSK_PLAIN_MEMORY");
  keeps_spares_ = setting == nullptr || std::string_view(setting) != "1";
  spares_.reserve(max_spares + 1);
  const OnGpu on(device);
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device.index()),
        "querying a device");
  if (has_pools == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device.index()};
  check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  // By default every synchronization would hand the unused memory back to the driver.
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "configuring the memory pool");
}

void* Pool::take_spare(std::size_t bytes, const Stream& stream) {
  const std::lock_guard lock(spares_mutex_);
  const auto found = std::ranges::find_if(spares_, [&](const Spare& spare) {
    return spare.bytes == bytes && &StreamState::of(spare.stream) == &StreamState::of(stream);
  });
  if (found == spares_.end()) return nullptr;
  void* pointer = found->pointer;
  spares_.erase(found);
  return pointer;
}

cudaError_t Pool::request(void** pointer, std::size_t bytes, const Stream& stream) {
  if (pool_ != nullptr) return cudaMallocFromPoolAsync(pointer, bytes, pool_, stream.native());
  const cudaError_t status = cudaMalloc(pointer, bytes);
  if (status == cudaSuccess) plain_bytes_ += bytes;
  return status;
}

void* Pool::allocate(std::size_t bytes, const Stream& stream) {
  if (void* spare = take_spare(bytes, stream)) return spare;
  const OnGpu on(device_);
  void* pointer = nullptr;
  cudaError_t status = request(&pointer, bytes, stream);
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    trim(stream);
    status = request(&pointer, bytes, stream);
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

void Pool::deallocate(void* pointer, std::size_t bytes, const Stream& stream) noexcept {
  // A borrowed stream may be gone by the time that a spare is freed.
  if (!keeps_spares_ || bytes > max_spare_bytes || StreamState::of(stream).is_borrowed()) {
    return free({pointer, bytes, stream});
  }
  const std::lock_guard lock(spares_mutex_);
  spares_.push_back({pointer, bytes, stream});
  if (spares_.size() > max_spares) {
    free(spares_.front());
    spares_.erase(spares_.begin());
  }
}

void Pool::free(const Spare& block) noexcept {
  try {
    const OnGpu on(device_);
    if (pool_ != nullptr) return ignore(cudaFreeAsync(block.pointer, block.stream.native()));
    ignore(cudaStreamSynchronize(block.stream.native()));
    ignore(cudaFree(block.pointer));
    last_held_bytes_ = plain_bytes_ -= block.bytes;
  } catch (const Error&) {
    // CUDA has shut down, and the memory went with it.
  }
}

void Pool::trim(const Stream& stream) {
  const OnGpu on(device_);
  {
    const std::lock_guard lock(spares_mutex_);
    for (const Spare& spare : spares_) free(spare);
    spares_.clear();
  }
  check(cudaStreamSynchronize(stream.native()), "waiting for memory to be freed");
  if (pool_ != nullptr) check(cudaMemPoolTrimTo(pool_, 0), "trimming the memory pool");
  last_held_bytes_ = held_bytes();
}

std::size_t Pool::held_bytes() const {
  if (pool_ == nullptr) return plain_bytes_;
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &bytes),
        "querying the memory pool");
  return bytes;
}

}  // namespace cusk::detail
