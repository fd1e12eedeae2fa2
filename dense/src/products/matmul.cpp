#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/products.hpp>
#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/step.hpp>

#include "products/gemm.hpp"
#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

Shape batch_of(const Shape& shape) { return part(shape, 0, shape.size() - 2); }

Shape matrix_of(const Shape& shape) { return {shape[-2], shape[-1]}; }

// Both have at least two axes. Only a batch of too many axes is folded, which may copy.
UntypedArray sum_of_products(const UntypedArray& a, const UntypedArray& b, const Shape& batch,
                             DType dtype) {
  const auto factor = [&](const UntypedArray& m, int new_axis) {
    const Shape folded = joined(product_of(batch), matrix_of(m.shape));
    const UntypedArray fitting =
        batch.size() + 3 <= max_ndim
            ? m
            : reshape(broadcast_to(m, joined(batch, matrix_of(m.shape))), folded);
    return widened(cast(expand_dims(fitting, new_axis), dtype));
  };
  return reduce(Reducer::Sum, factor(a, -1) * factor(b, -3), dtype, {.axis = -2});
}

bool has_blas_layout(const UntypedArray& m) {
  const auto leads = [&](int slow, int fast) {
    return m.strides[fast] == 1 && m.strides[slow] >= m.shape[fast] && m.strides[slow] <= INT32_MAX;
  };
  // cuBLAS loads a complex number at once.
  const bool is_aligned =
      std::bit_cast<std::uintptr_t>(BufferAccess::address(m.buffer)) % m.dtype.bytes == 0;
  return (leads(-2, -1) || leads(-1, -2)) && is_aligned &&
         std::ranges::none_of(m.strides, [](int64_t stride) { return stride < 0; });
}

UntypedArray blas_operand(const UntypedArray& m, const Shape& batch, DType dtype) {
  const bool is_ready = m.dtype == dtype && has_blas_layout(m);
  return broadcast_to(is_ready ? m : evaluate(cast(m, dtype)), joined(batch, matrix_of(m.shape)));
}

Gemm::Factor factor_of(const UntypedArray& m, int64_t offset, int64_t batch_stride) {
  const bool transposed = m.strides[-1] != 1;
  return {m.data_to_read() + offset * m.dtype.bytes, transposed, m.strides[transposed ? -1 : -2],
          batch_stride};
}

// One call takes the longest of the merged batch axes, so nothing is copied to broadcast it.
void multiply_batches(const UntypedArray& a, const UntypedArray& b, const UntypedArray& c,
                      bool tf32) {
  const Device device = c.buffer.device();
  std::vector<Strides> strides{batch_of(a.strides), batch_of(b.strides), batch_of(c.strides)};
  const Shape batch = plan_traversal(batch_of(c.shape), batch_of(c.strides), strides);
  const auto longest = static_cast<int>(std::ranges::max_element(batch) - batch.begin());
  const Shape calls = with_extent(batch, longest, 1);
  for (int64_t call = 0; call < product_of(calls); ++call) {
    const auto offset = [&](const Strides& steps) {
      int64_t total = 0;
      int64_t rest = call;
      for (int axis = 0; axis < calls.size(); rest /= calls[axis++]) {
        total += rest % calls[axis] * steps[axis];
      }
      return total;
    };
    const Gemm gemm{.dtype = c.dtype,
                    .batch = batch[longest],
                    .rows = c.shape[-2],
                    .columns = c.shape[-1],
                    .depth = a.shape[-1],
                    .a = factor_of(a, offset(strides[0]), strides[0][longest]),
                    .b = factor_of(b, offset(strides[1]), strides[1][longest]),
                    .c = c.data() + offset(strides[2]) * c.dtype.bytes,
                    .c_batch_stride = strides[2][longest],
                    .tf32 = tf32};
    if (device.is_cpu()) {
      gemm_on_cpu(gemm);
    } else if constexpr (cuda_built) {
      gemm_on_gpu(device, gemm);
    }
  }
}

// A product with a vector is bound by memory, where a fused sum is as fast as BLAS. Tiny matrices
// would each fill a corner of one of cuBLAS's tiles.
UntypedArray multiply_matrices(const UntypedArray& a, const UntypedArray& b, const Shape& batch,
                               bool tf32) {
  const DType dtype = promote(a.dtype, b.dtype);
  const auto [least, most] = std::minmax({a.shape[-2], a.shape[-1], b.shape[-1]});
  const bool is_tiny = most <= 8 && a.buffer.device().is_cuda();
  if (!is_inexact(dtype) || least < 2 || is_tiny || most > INT32_MAX || product_of(batch) == 0) {
    return sum_of_products(a, b, batch, dtype);
  }
  const UntypedArray c =
      allocate(computed_in(dtype), joined(batch, {a.shape[-2], b.shape[-1]}), a.buffer.device());
  multiply_batches(blas_operand(a, batch, c.dtype), blas_operand(b, batch, c.dtype), c, tf32);
  return materialize(cast(c, dtype));
}

}  // namespace

UntypedArray matmul(const Term& a, const Term& b, const MatmulOptions& options) {
  const bool is_row = a.shape().size() == 1;
  const bool is_column = b.shape().size() == 1;
  const auto mismatch = [&] {
    return ShapeError(fmt::format("cannot multiply matrices of shapes {} and {}",
                                  to_string(a.shape()), to_string(b.shape())));
  };
  if (a.shape().empty() || b.shape().empty() || a.shape()[-1] != b.shape()[is_column ? 0 : -2]) {
    throw mismatch();
  }
  require_same_device("one factor", a.device(), "the other", b.device());
  Shape batch;
  try {
    batch = broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()));
  } catch (const ShapeError&) {
    throw mismatch();
  }
  Shape shape = batch;
  if (!is_row) shape.push_back(a.shape()[-2]);
  if (!is_column) shape.push_back(b.shape()[-1]);

  const Step step(a.device(), [&] { return "matmul " + to_string(shape); });
  const UntypedArray left = is_row ? expand_dims(materialize(a), 0) : materialize(a);
  const UntypedArray right = is_column ? expand_dims(materialize(b), 1) : materialize(b);
  return reshape(multiply_matrices(left, right, batch, options.tf32), shape);
}

}  // namespace cusk::detail::dense
