#include <complex>
#include <map>
#include <mutex>
#include <vector>

#include <cublas_v2.h>
#include <fmt/core.h>

#include <cusk/core/buffer.hpp>
#include <cusk/core/error.hpp>
#include <cusk/core/stream.hpp>
#include <cusk/internal/cuda_status.hpp>

#include "products/gemm.hpp"

namespace cusk::detail::dense {
namespace {

// NVIDIA's advice for Hopper.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("cuBLAS failed: {}", cublasGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemoryError(message);
  throw DeviceError(message);
}

// A handle holds its stream, so a call has one to itself. None is destroyed: at exit, the driver
// may be gone first.
class HandleLease {
 public:
  explicit HandleLease(Device device) : device_(device.index()) {
    const std::lock_guard lock(idle().mutex);
    std::vector<cublasHandle_t>& handles = idle().by_device[device_];
    if (handles.empty()) {
      check_blas(cublasCreate(&handle_));
    } else {
      handle_ = handles.back();
      handles.pop_back();
    }
  }

  ~HandleLease() {
    const std::lock_guard lock(idle().mutex);
    idle().by_device[device_].push_back(handle_);
  }

  HandleLease(const HandleLease&) = delete;
  HandleLease& operator=(const HandleLease&) = delete;

  cublasHandle_t get() const { return handle_; }

 private:
  struct Idle {
    std::mutex mutex;
    std::map<int, std::vector<cublasHandle_t>> by_device;
  };

  static Idle& idle() {
    static auto* const instance = new Idle;
    return *instance;
  }

  int device_;
  cublasHandle_t handle_ = nullptr;
};

// cuBLAS is column-major, so it computes the transpose, B' A'.
template <class R>
void multiply(cublasHandle_t handle, const Gemm& g, cudaDataType type,
              cublasComputeType_t compute) {
  alignas(16) const std::complex<R> one = 1;
  alignas(16) const std::complex<R> zero = 0;
  const auto order = [](const Gemm::Factor& f) { return f.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  check_blas(cublasGemmStridedBatchedEx_64(
      handle, order(g.b), order(g.a), g.columns, g.rows, g.depth, &one, g.b.data, type, g.b.leading,
      g.b.batch_stride, g.a.data, type, g.a.leading, g.a.batch_stride, &zero, g.c, type, g.columns,
      g.c_batch_stride, g.batch, compute, CUBLAS_GEMM_DEFAULT));
}

}  // namespace

void gemm_on_gpu(Device device, const Gemm& gemm) {
  const OnGpu on(device);
  const HandleLease handle(device);
  // Setting the stream resets the workspace. One from the pool is safe across streams and graphs.
  const Buffer workspace(workspace_bytes, device);
  check_blas(cublasSetStream(handle.get(), Stream::current(device).native()));
  check_blas(cublasSetWorkspace(handle.get(), workspace.data(), workspace_bytes));
  const bool is_real = gemm.dtype.kind == DType::Kind::real;
  if (gemm.dtype.bytes == (is_real ? 8 : 16)) {
    multiply<double>(handle.get(), gemm, is_real ? CUDA_R_64F : CUDA_C_64F, CUBLAS_COMPUTE_64F);
  } else {
    multiply<float>(handle.get(), gemm, is_real ? CUDA_R_32F : CUDA_C_32F,
                    gemm.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F);
  }
}

}  // namespace cusk::detail::dense
