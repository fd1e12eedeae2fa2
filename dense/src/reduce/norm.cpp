#include <atomic>
#include <cmath>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/reductions.hpp>
#include <cusk/dense/shapes.hpp>
#include <cusk/internal/singular_values.hpp>

#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

std::atomic<SingularValues> singular_values = nullptr;

// The greatest of no magnitudes is zero.
UntypedArray extreme(const Term& sizes, double ord, DType dtype, const ReduceOptions& options) {
  const Reducer greatest = sizes.size() == 0 ? Reducer::Sum : Reducer::Greatest;
  return reduce(ord > 0 ? greatest : Reducer::Least, sizes, dtype, options);
}

UntypedArray vector_norm(const Term& x, double ord, DType dtype, const ReduceOptions& options) {
  const Term sizes = apply(Op::abs, x);
  if (std::isinf(ord)) return extreme(sizes, ord, dtype, options);
  if (ord == 0) return reduce(Reducer::Sum, x != 0, dtype, options);
  if (ord == 1) return reduce(Reducer::Sum, sizes, dtype, options);
  if (ord == 2) return reduce(Reducer::Length, x, dtype, options);
  const UntypedArray total = sum(apply(Op::pow, sizes, ord), options);
  return evaluate(cast(apply(Op::pow, total, 1 / ord), dtype));
}

UntypedArray matrix_norm(const Term& x, double ord, DType dtype, const Axes& axes, bool keepdims) {
  if (const SingularValues find = singular_values; find != nullptr && std::abs(ord) == 2) {
    const UntypedArray values = find(moveaxis(materialize(x), axes, {-2, -1}));
    return reshape(extreme(values, ord, dtype, {.axis = -1}),
                   reduced_shape(x.shape(), axis_set(axes, x.shape().size()), keepdims));
  }
  if (std::abs(ord) != 1 && !std::isinf(ord)) {
    throw ValueError(
        fmt::format("a matrix norm has order 1, -1 or ±infinity, or with <cusk/linalg.hpp> ±2, not "
                    "{}; leave it out for Frobenius's",
                    ord));
  }
  const UntypedArray sums =
      sum(apply(Op::abs, x), {.axis = axes[std::isinf(ord) ? 1 : 0], .keepdims = true});
  return extreme(sums, ord, dtype, {.axis = axes, .keepdims = keepdims});
}

}  // namespace

void find_singular_values_with(SingularValues function) noexcept { singular_values = function; }

UntypedArray norm(const Term& x, const NormOptions& options) {
  const DType dtype = magnitude_type(x.dtype());
  const Term wide = cast(x, promote(x.dtype(), float64));
  const ReduceOptions over{.axis = options.axis, .keepdims = options.keepdims};
  if (!options.ord) return reduce(Reducer::Length, wide, dtype, over);
  const int ndim = x.shape().size();
  const Axes axes = normalize_axes(options.axis.axes().value_or(other_axes({}, ndim)), ndim);
  if (axes.size() == 1) return vector_norm(wide, *options.ord, dtype, over);
  if (axes.size() == 2) return matrix_norm(wide, *options.ord, dtype, axes, options.keepdims);
  throw ValueError(fmt::format("a norm with an order takes one axis or two, not {}", axes.size()));
}

}  // namespace cusk::detail::dense
