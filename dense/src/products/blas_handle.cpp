#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/vendor_handles.hpp>

namespace cusk::detail {
namespace {

// NVIDIA's advice for Hopper.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

cublasHandle_t create_handle() {
  cublasHandle_t handle = nullptr;
  check_blas(cublasCreate(&handle));
  return handle;
}

}  // namespace

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("cuBLAS failed: {}", cublasGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemoryError(message);
  throw DeviceError(message);
}

BlasHandle::BlasHandle(Device device)
    : on_(device), lease_(device, create_handle), workspace_(workspace_bytes, device) {
  // Setting the stream resets the workspace. One from the pool is safe across streams and graphs.
  check_blas(cublasSetStream(get(), Stream::current(device).native()));
  check_blas(cublasSetWorkspace(get(), workspace_.data(), workspace_bytes));
}

}  // namespace cusk::detail
