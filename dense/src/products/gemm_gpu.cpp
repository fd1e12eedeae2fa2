#include <complex>

#include <cusk/internal/vendor_handles.hpp>

#include "products/gemm.hpp"

namespace cusk::detail::dense {
namespace {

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
  const BlasHandle handle(device);
  const bool is_real = gemm.dtype.kind == DType::Kind::real;
  if (gemm.dtype.bytes == (is_real ? 8 : 16)) {
    multiply<double>(handle.get(), gemm, is_real ? CUDA_R_64F : CUDA_C_64F, CUBLAS_COMPUTE_64F);
  } else {
    multiply<float>(handle.get(), gemm, is_real ? CUDA_R_32F : CUDA_C_32F,
                    gemm.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F);
  }
}

}  // namespace cusk::detail::dense
