#include "ranks/staging.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include <mpi.h>

#include <cusk/core/stream.hpp>
#include <cusk/internal/bus_copy.hpp>
#include <cusk/internal/cuda_status.hpp>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace cusk::detail::mpi {

bool mpi_reaches_gpus() {
  if (const char* told = std::getenv("CUSK_GPU_AWARE_MPI")) return std::string_view(told) == "1";
#ifdef MPIX_CUDA_AWARE_SUPPORT
  // Before version 5, the query tells how Open MPI was built, and not whether the support is on.
  // Both versions have one ABI, so the headers' version may not be the library's.
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  constexpr std::string_view prefix = "Open MPI v";
  int major = 0;
  if (std::string_view(text.data()).starts_with(prefix)) {
    std::from_chars(text.data() + prefix.size(), text.data() + length, major);
  }
  return major >= 5 && MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

namespace {

// What MPI sees. On the GPU it is not the pool's memory: MPI shares memory between processes by
// CUDA's IPC handles, which a pool lacks, and remembers each address that it has registered.
class Block {
 public:
  /// The device is the thread's current one.
  std::byte* with_room_for(std::size_t bytes, Device device) {
    if (bytes <= size_ && device == device_) return static_cast<std::byte*>(block_.get());
    // Freeing waits for the kernels that still read it.
    block_.reset();
    size_ = 0;
    const std::size_t size = std::bit_ceil(bytes);
    void* fresh = nullptr;
    if (is_on_gpu_) {
      check(cudaMalloc(&fresh, size), "setting memory aside for MPI");
      block_ = {fresh, [](void* p) { ignore(cudaFree(p)); }};
    } else {
      check(cudaMallocHost(&fresh, size), "pinning memory for MPI");
      block_ = {fresh, [](void* p) { ignore(cudaFreeHost(p)); }};
    }
    size_ = size;
    device_ = device;
    return static_cast<std::byte*>(fresh);
  }

 private:
  bool is_on_gpu_ = mpi_reaches_gpus();
  std::shared_ptr<void> block_;
  std::size_t size_ = 0;
  Device device_ = Device::cpu();
};

using Event = std::shared_ptr<CUevent_st>;

Event mark(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  Event owned(event, [](cudaEvent_t done) { ignore(cudaEventDestroy(done)); });
  check(cudaEventRecord(event, stream), "recording an event");
  return owned;
}

void await(const Event& event) {
  if (event) check(cudaEventSynchronize(event.get()), "waiting for the device");
}

std::size_t bytes_of(const UntypedArray& array) { return array.size() * array.dtype.bytes; }

}  // namespace

struct Staging {
  Block out, in;
  Event in_is_free;  // The next call may come on another stream.
};

std::shared_ptr<Staging> new_staging() { return std::make_shared<Staging>(); }

void carry_from_gpu(Staging& staging, const UntypedArray& out, const UntypedArray& in,
                    const std::function<void()>& meanwhile, const Carry& carry) {
  const Device device = out.buffer.device();
  const OnGpu on(device);
  cudaStream_t stream = Stream::current(device).native();
  std::byte* const landing = staging.in.with_room_for(bytes_of(in), device);
  std::byte* const source = staging.out.with_room_for(bytes_of(out), device);
  copy_over_bus(device, source, out.data_to_read(), bytes_of(out));
  // MPI knows nothing of streams.
  const Event is_ready = mark(stream);
  if (meanwhile) meanwhile();
  await(staging.in_is_free);
  await(is_ready);
  carry(source, landing);
  copy_over_bus(device, in.data(), landing, bytes_of(in));
  staging.in_is_free = mark(stream);
}

}  // namespace cusk::detail::mpi
