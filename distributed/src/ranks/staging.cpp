#include "ranks/staging.hpp"

#include <bit>
#include <cstdlib>
#include <string_view>

#include <mpi.h>

#include <cusk/core/stream.hpp>
#include <cusk/internal/cuda_status.hpp>

#include "ranks/bus_copy.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace cusk::detail::spread {
namespace {

class PinnedBlock {
 public:
  std::byte* with_room_for(std::size_t bytes) {
    if (bytes <= size_) return static_cast<std::byte*>(block_.get());
    // Freeing waits for the kernels that still read it.
    block_.reset();
    size_ = 0;
    void* fresh = nullptr;
    check(cudaHostAlloc(&fresh, std::bit_ceil(bytes), cudaHostAllocPortable),
          "pinning memory for MPI");
    block_.reset(fresh);
    size_ = std::bit_ceil(bytes);
    return static_cast<std::byte*>(fresh);
  }

 private:
  std::unique_ptr<void, void (*)(void*)> block_{nullptr, [](void* p) { ignore(cudaFreeHost(p)); }};
  std::size_t size_ = 0;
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
  PinnedBlock out, in;
  Event in_is_free;  // The next call may come on another stream.
};

std::shared_ptr<Staging> new_staging() { return std::make_shared<Staging>(); }

bool mpi_reaches_gpus() {
  static const bool reaches = [] {
    if (const char* told = std::getenv("CUSK_GPU_AWARE_MPI")) return std::string_view(told) == "1";
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }();
  return reaches;
}

void carry_from_gpu(Staging& staging, const UntypedArray& out, const UntypedArray& in,
                    const std::function<void()>& meanwhile, const Carry& carry) {
  const Device device = out.buffer.device();
  const OnGpu on(device);
  cudaStream_t stream = Stream::current(device).native();
  const std::byte* source = out.data_to_read();
  std::byte* const target = in.data();
  std::byte* landing = target;
  if (!mpi_reaches_gpus()) {
    landing = staging.in.with_room_for(bytes_of(in));
    std::byte* staged = staging.out.with_room_for(bytes_of(out));
    copy_over_bus(device, staged, source, bytes_of(out));
    source = staged;
  }
  // MPI knows nothing of streams.
  const Event is_ready = mark(stream);
  if (meanwhile) meanwhile();
  await(staging.in_is_free);
  await(is_ready);
  carry(source, landing);
  if (mpi_reaches_gpus()) return;
  copy_over_bus(device, target, landing, bytes_of(in));
  staging.in_is_free = mark(stream);
}

}  // namespace cusk::detail::spread
