// The thread's current CUDA device.

#include <atomic>

#include <cuda.h>

#include <cusk/internal/cuda_status.hpp>
#include <cusk/internal/home_gpu.hpp>

#include "runtime/backend.hpp"

namespace cusk::detail {
namespace {

std::atomic<int> home_gpu = -1;

// The runtime cannot tell a thread that has chosen GPU 0 from one that has chosen none.
bool thread_has_context() {
  void* get_context = nullptr;
  ignore(
      cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &get_context, 13000, cudaEnableDefault));
  CUcontext context = nullptr;
  return get_context != nullptr &&
         reinterpret_cast<decltype(&cuCtxGetCurrent)>(get_context)(&context) == CUDA_SUCCESS &&
         context != nullptr;
}

}  // namespace

void set_home_gpu(Device device) {
  home_gpu = device.index();
  move_new_thread_to_home_gpu();
}

// If that GPU cannot be used, the first work on it says why.
void move_new_thread_to_home_gpu() noexcept {
  thread_local bool has_device = false;
  const int home = home_gpu;
  if (home < 0 || has_device) return;
  if (!thread_has_context()) ignore(cudaSetDevice(home));
  has_device = true;
}

int current_gpu() {
  move_new_thread_to_home_gpu();
  int index = 0;
  check(cudaGetDevice(&index), "finding the current device");
  return index;
}

OnGpu::OnGpu(Device device) : before_(current_gpu()), switched_(before_ != device.index()) {
  if (switched_) check(cudaSetDevice(device.index()), "selecting a device");
}

OnGpu::~OnGpu() {
  if (switched_) ignore(cudaSetDevice(before_));
}

}  // namespace cusk::detail
