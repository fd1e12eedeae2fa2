#pragma once

// Handles of cuBLAS and its kin, for files that only a CUDA build has.

#include <map>
#include <mutex>
#include <vector>

#include <cublas_v2.h>

#include <cusk/core/buffer.hpp>
#include <cusk/internal/cuda_status.hpp>

namespace cusk::detail {

/// A handle holds its stream, so a call has one to itself. None is destroyed: at exit, the driver
/// may be gone first.
template <class Handle>
class HandleLease {
 public:
  /// The device is the thread's current one.
  HandleLease(Device device, Handle (*create)()) : device_(device.index()) {
    const std::lock_guard lock(idle().mutex);
    std::vector<Handle>& handles = idle().by_device[device_];
    if (handles.empty()) handles.push_back(create());
    handle_ = handles.back();
    handles.pop_back();
  }

  ~HandleLease() {
    const std::lock_guard lock(idle().mutex);
    idle().by_device[device_].push_back(handle_);
  }

  HandleLease(const HandleLease&) = delete;
  HandleLease& operator=(const HandleLease&) = delete;

  const Handle& get() const { return handle_; }

 private:
  struct Idle {
    std::mutex mutex;
    std::map<int, std::vector<Handle>> by_device;
  };

  static Idle& idle() {
    static auto* const instance = new Idle;
    return *instance;
  }

  int device_;
  Handle handle_{};
};

/// Throws OutOfMemoryError or DeviceError.
void check_blas(cublasStatus_t status);

/// cuBLAS on a device's current stream, for as long as this lives.
class BlasHandle {
 public:
  explicit BlasHandle(Device device);
  cublasHandle_t get() const { return lease_.get(); }

 private:
  OnGpu on_;
  HandleLease<cublasHandle_t> lease_;
  Buffer workspace_;
};

}  // namespace cusk::detail
