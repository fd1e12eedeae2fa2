#pragma once

#include <cstddef>
#include <cstdint>

#include <cusk/core/device.hpp>
#include <cusk/core/dtype.hpp>

namespace cusk::detail::dense {

/// A batch of row-major products C = A B, of one of BLAS's four types. No size is zero.
struct Gemm {
  struct Factor {
    const std::byte* data;
    bool transposed;
    std::int64_t leading;  ///< The stride between rows, or between columns if transposed.
    std::int64_t batch_stride;
  };

  DType dtype;
  std::int64_t batch, rows, columns, depth;
  Factor a, b;
  std::byte* c;  ///< Each matrix is contiguous.
  std::int64_t c_batch_stride;
  bool tf32;
};

/// Sizes and leading strides must fit an int.
void gemm_on_cpu(const Gemm& gemm);
void gemm_on_gpu(Device device, const Gemm& gemm);

}  // namespace cusk::detail::dense
