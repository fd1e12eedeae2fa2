#include <atomic>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include <cufftXt.h>
#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/cuda_status.hpp>
#include <cusk/internal/nvrtc_builtins.hpp>

#include "engine/engine.hpp"

namespace cusk::detail::spectral {
namespace {

const char* cause_of(cufftResult status) {
  switch (status) {
    case CUFFT_ALLOC_FAILED: return "the GPU has no memory left for its tables";
    case CUFFT_INVALID_SIZE:
    case CUFFT_NOT_SUPPORTED:
      return "it does not take this size; beyond 2^32 elements, prime factors must be at most 127";
    case CUFFT_MISSING_DEPENDENCY:
    case CUFFT_NVRTC_FAILURE:
    case CUFFT_NVJITLINK_FAILURE: return "it could not load or run NVRTC and nvJitLink";
    case CUFFT_EXEC_FAILED: return "a launch failed";
    default: return "it reports an internal error, as it also does when memory is short";
  }
}

void check_fft(cufftResult status, const Layout& layout) {
  if (status == CUFFT_SUCCESS) return;
  ignore(cudaPeekAtLastError());
  const std::string message = fmt::format(
      "cuFFT failed on {} transforms of lengths {}: {} (status {})", layout.outer * layout.inner,
      to_string(layout.lengths), cause_of(status), static_cast<int>(status));
  if (status == CUFFT_ALLOC_FAILED) throw OutOfMemoryError(message);
  throw DeviceError(message);
}

std::atomic<bool> exiting = false;

// cuFFT 12.0 can fail a launch or make an illegal access if one thread makes or destroys a plan
// while another transforms. So planning and destroying lock this exclusively, and launches shared.
std::shared_mutex& library_mutex() {
  static auto* const instance = new std::shared_mutex;
  return *instance;
}

// Exit handlers run in reverse, so one that is set after the first plan runs before cuFFT's own.
void watch_for_exit() {
  static std::once_flag once;
  std::call_once(once, [] { std::atexit([] { exiting = true; }); });
}

struct Handle {
  explicit Handle(const Layout& layout) : device(layout.device) {
    const std::lock_guard alone(library_mutex());
    check_fft(cufftCreate(&plan), layout);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  ~Handle() {
    if (exiting) return;
    try {
      const OnGpu on(device);
      const std::lock_guard alone(library_mutex());
      cufftDestroy(plan);
    } catch (const std::exception&) {
      // The device has failed, and the plan's memory goes with it.
    }
  }

  Device device;
  cufftHandle plan = 0;
};

cufftType type_of(const Layout& layout) {
  switch (layout.domain) {
    case Domain::complex: return layout.single_precision ? CUFFT_C2C : CUFFT_Z2Z;
    case Domain::from_real: return layout.single_precision ? CUFFT_R2C : CUFFT_D2Z;
    default: return layout.single_precision ? CUFFT_C2R : CUFFT_Z2D;
  }
}

class CufftEngine final : public Engine {
 public:
  explicit CufftEngine(const Layout& layout)
      : layout_(layout), lifetime_(Buffer::borrow(nullptr, 0, layout.device)) {
    const OnGpu on(layout.device);
    auto handle = std::make_shared<Handle>(layout);
    const std::lock_guard alone(library_mutex());
    plan_ = handle->plan;
    check_fft(cufftSetAutoAllocation(plan_, 0), layout);
    std::vector<long long> lengths(layout.lengths.begin(), layout.lengths.end());
    // Without an embedding, cuFFT ignores the strides and takes the arrays as contiguous.
    long long* const embedding = interleaved() ? lengths.data() : nullptr;
    check_fft(cufftMakePlanMany64(plan_, layout.lengths.size(), lengths.data(), embedding,
                                  layout.inner, 1, embedding, layout.inner, 1, type_of(layout),
                                  interleaved() ? layout.inner : layout.outer, &work_bytes_),
              layout);
    watch_for_exit();
    BufferAccess::keep_alive(lifetime_, std::move(handle));
  }

  std::size_t work_bytes() const override { return work_bytes_; }

  void run(const UntypedArray& in, const UntypedArray& out, const Buffer& work) const override {
    const OnGpu on(layout_.device);
    std::byte* const source =
        layout_.domain == Domain::to_real ? in.data() : const_cast<std::byte*>(in.data_to_read());
    std::byte* const target = out.data();
    BufferAccess::use(lifetime_, Access::read);

    // The stream and the work area are the plan's state, but only until the launches are made.
    const std::lock_guard lock(mutex_);
    const std::shared_lock running(library_mutex());
    check_fft(cufftSetStream(plan_, Stream::current(layout_.device).native()), layout_);
    if (work_bytes_ > 0) check_fft(cufftSetWorkArea(plan_, work.data()), layout_);
    // cuFFT has one batch axis.
    const std::int64_t slabs = interleaved() ? layout_.outer : 1;
    const std::int64_t slab_bytes = out.size() / slabs * out.dtype.bytes;
    for (std::int64_t slab = 0; slab < slabs; ++slab) {
      check_fft(cufftXtExec(plan_, source + slab * slab_bytes, target + slab * slab_bytes,
                            layout_.inverse ? CUFFT_INVERSE : CUFFT_FORWARD),
                layout_);
    }
  }

 private:
  bool interleaved() const { return layout_.inner > 1; }

  Layout layout_;
  // Holds the handle until the last stream or Graph that uses it is done.
  Buffer lifetime_;
  cufftHandle plan_ = 0;
  std::size_t work_bytes_ = 0;
  mutable std::mutex mutex_;
};

}  // namespace

std::shared_ptr<const Engine> plan_on_gpu(const Layout& layout) {
  load_nvrtc_builtins();
  return std::make_shared<CufftEngine>(layout);
}

}  // namespace cusk::detail::spectral
