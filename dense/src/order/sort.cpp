#include <bit>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/shapes.hpp>
#include <cusk/dense/sorting.hpp>
#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/step.hpp>

#include "order/sort_keys.hpp"
#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

// The positions that sort each row of a contiguous array, counted through all of it: a stable
// radix sort by each key in turn, the least significant first.
UntypedArray row_order(const UntypedArray& rows) {
  const int64_t count = rows.size();
  Array<int64_t> order(evaluate(index_along(0, 1, count), int64, count, rows.buffer.device()));
  if (count == 0) return reshape(order.untyped(), rows.shape);
  const auto elements = [&] { return gather(rows, order.untyped()); };
  const auto sort_by = [&](const Term& key, int bits) {
    if (bits == 0) return;
    Array<uint64_t> keys(evaluate(cast(key, uint64)));
    sort_by_key(keys, order, bits);
  };
  const int key_bits = 8 * computed_in(real_of(rows.dtype)).bytes;
  if (rows.dtype.kind == Kind::complex) {
    sort_by(apply(Op::sort_key, apply(Op::imag, elements())), key_bits);
    sort_by(apply(Op::sort_key, apply(Op::real, elements())), key_bits);
    const auto is_nan = [&](Op which) { return apply(Op::isnan, apply(which, elements())); };
    sort_by(2 * is_nan(Op::real) + is_nan(Op::imag), 2);
  } else {
    sort_by(apply(Op::sort_key, reshape(rows, count)), key_bits);
  }
  const int64_t length = rows.shape[-1];
  sort_by(quotient(order.untyped(), length),
          static_cast<int>(std::bit_width(static_cast<uint64_t>(count / length - 1))));
  return reshape(order.untyped(), rows.shape);
}

// Makes `work` see the axis last and contiguous, and puts it back in what `work` gives.
template <class Work>
UntypedArray by_rows(const Term& x, std::optional<int> axis, const Work& work) {
  if (!axis) return evaluate(work(flat(x)));
  const Term rows = work(contiguous(moveaxis(materialize(x), *axis, -1)));
  return contiguous(moveaxis(evaluate(rows), -1, *axis));
}

// Moves no indices along, which halves the traffic. A radix sort would put negative NaNs first.
UntypedArray sort_one_line_on_gpu(const Term& x) {
  const DType key =
      is_inexact(x.dtype()) ? computed_in(x.dtype()) : promote(x.dtype(), dtype_of<std::int32_t>());
  const Term keys = is_inexact(key) ? where(apply(Op::isnan, x), not_a_number, cast(x, key)) : x;
  if constexpr (cuda_built) {
    return materialize(cast(sort_keys_on_gpu(evaluate(cast(keys, key))), x.dtype()));
  }
  return {};
}

}  // namespace

UntypedArray sort(const Term& x, const AxisSelection& axis) {
  const std::optional<int> given = one_axis(axis, x.shape().size());
  const Step step(x.device(), "sort");
  const bool is_one_line = x.size() > 0 && (!given || x.shape()[*given] == x.size());
  if (is_one_line && x.device().is_cuda() && x.dtype().kind != Kind::complex &&
      x.dtype() != uint64) {
    return reshape(sort_one_line_on_gpu(x), given ? x.shape() : Shape(x.size()));
  }
  return by_rows(x, given, [](const UntypedArray& rows) { return gather(rows, row_order(rows)); });
}

UntypedArray argsort(const Term& x, const AxisSelection& axis) {
  const Step step(x.device(), "argsort");
  return by_rows(x, one_axis(axis, x.shape().size()),
                 [](const UntypedArray& rows) { return row_order(rows) % Term(rows.shape[-1]); });
}

UntypedArray searchsorted(const Term& sorted, const Term& values, Side side) {
  if (sorted.shape().size() != 1) {
    throw ShapeError(fmt::format("searchsorted needs a sorted array of one axis, not shape {}",
                                 to_string(sorted.shape())));
  }
  return evaluate(search(side == Side::left ? Op::search_left : Op::search_right, sorted, values));
}

UntypedArray median(const Term& x, const ReduceOptions& options) {
  const int ndim = x.shape().size();
  const Axes axes = normalize_axes(options.axis.axes().value_or(other_axes({}, ndim)), ndim);
  const Axes kept = other_axes(axes, ndim);
  const Shape shape = reduced_shape(x.shape(), axis_set(axes, ndim), options.keepdims);
  const DType dtype = inexact_or_double(x.dtype());
  if (x.size() == 0) return evaluate(not_a_number, dtype, shape, x.device());

  const int64_t length = product_of(picked(x.shape(), axes));
  const UntypedArray sorted =
      sort(reshape(transpose(materialize(x), joined(kept, axes)), {-1, length}), -1);
  const auto ranked = [&](int64_t rank) { return widened(cast(along(sorted, 1, rank, 1), dtype)); };
  const Term low = ranked((length - 1) / 2);
  const Term high = ranked(length / 2);
  const Term last = ranked(length - 1);
  // Halves are added only where the sum overflows, since they may lose a bit.
  const Term total = low + high;
  const Term middle =
      length % 2 == 1 ? low : where(apply(Op::isinf, total), low / 2 + high / 2, total / 2);
  return reshape(evaluate(cast(where(apply(Op::isnan, last), last, middle), dtype)), shape);
}

}  // namespace cusk::detail::dense
