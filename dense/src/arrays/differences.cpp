// diff, gradient and interp.

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/calculus.hpp>

#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

// Three neighbouring samples, and the two distances between them.
struct Triple {
  Term f0, f1, f2, h0, h1;
};

// The slopes of the parabola through a triple, at its first, middle and last point.
Term slope_at_first(const Triple& t) {
  const Term span = t.h0 + t.h1;
  return (0 - t.h0 - span) / (t.h0 * span) * t.f0 + span / (t.h0 * t.h1) * t.f1 -
         t.h0 / (t.h1 * span) * t.f2;
}

Term slope_at_middle(const Triple& t) {
  const Term span = t.h0 + t.h1;
  return (t.h1 - t.h0) / (t.h0 * t.h1) * t.f1 - t.h1 / (t.h0 * span) * t.f0 +
         t.h0 / (t.h1 * span) * t.f2;
}

Term slope_at_last(const Triple& t) {
  return slope_at_first({t.f2, t.f1, t.f0, 0 - t.h1, 0 - t.h0});
}

int gradient_axis(const UntypedArray& f, const GradientOptions& options) {
  const std::optional<int> given = one_axis(options.axis, f.shape.size());
  if (!given && f.shape.size() != 1) {
    throw ValueError(fmt::format("gradient needs an axis for shape {}", to_string(f.shape)));
  }
  if (options.edge_order != 1 && options.edge_order != 2) {
    throw ValueError(fmt::format("edge_order is 1 or 2, not {}", options.edge_order));
  }
  const int axis = given.value_or(0);
  if (f.shape[axis] <= options.edge_order) {
    throw ShapeError(fmt::format("a gradient with edge_order {} needs {} points, not {}",
                                 options.edge_order, options.edge_order + 1, f.shape[axis]));
  }
  return axis;
}

}  // namespace

UntypedArray diff(const UntypedArray& x, const DiffOptions& options) {
  if (options.n < 0) throw ValueError(fmt::format("diff has no order {}", options.n));
  const int axis = normalize_axis(options.axis, x.shape.size());
  if (options.n == 0 || x.shape[axis] == 0) return evaluate(x);
  UntypedArray result = x;
  for (int64_t order = 0; order < options.n && result.shape[axis] > 0; ++order) {
    const int64_t length = result.shape[axis] - 1;
    result = evaluate(apply(x.dtype == boolean ? Op::not_equal : Op::subtract,
                            along(result, axis, 1, length), along(result, axis, 0, length)));
  }
  return result;
}

UntypedArray gradient(const UntypedArray& f, const Term& spacing, const GradientOptions& options) {
  const int axis = gradient_axis(f, options);
  const int64_t n = f.shape[axis];
  const bool even = spacing.shape().empty();
  if (!even && spacing.shape() != Shape(n)) {
    throw ShapeError(fmt::format("coordinates of shape {} do not fit an axis of length {}",
                                 to_string(spacing.shape()), n));
  }
  const DType dtype = inexact_or_double(f.dtype);
  const UntypedArray x =
      even ? UntypedArray{} : with_trailing_axes(materialize(spacing), f.shape.size() - axis - 1);
  const auto samples = [&](int64_t first, int64_t count) {
    return cast(along(f, axis, first, count), promote(dtype, float64));
  };
  const auto distances = [&](int64_t first, int64_t count) {
    if (even) return cast(spacing, float64);
    return cast(along(x, 0, first + 1, count), float64) - along(x, 0, first, count);
  };
  const auto triple = [&](int64_t first, int64_t count) {
    return Triple{samples(first, count), samples(first + 1, count), samples(first + 2, count),
                  distances(first, count), distances(first + 1, count)};
  };
  const auto chord = [&](int64_t first) {
    return (samples(first + 1, 1) - samples(first, 1)) / distances(first, 1);
  };

  UntypedArray result = allocate(dtype, f.shape, f.buffer.device());
  const Triple inner = triple(0, n - 2);
  // Between equal distances the middle sample has no weight, not even if it is NaN.
  const Term central = (inner.f2 - inner.f0) / (2 * inner.h0);
  store(along(result, axis, 1, n - 2),
        even ? central : where(inner.h0 == inner.h1, central, slope_at_middle(inner)));
  const bool straight = options.edge_order == 1;
  store(along(result, axis, 0, 1), straight ? chord(0) : slope_at_first(triple(0, 1)));
  store(along(result, axis, n - 1, 1), straight ? chord(n - 2) : slope_at_last(triple(n - 3, 1)));
  return result;
}

UntypedArray interp(const Term& x, const Term& xp, const Term& fp, const InterpOptions& options) {
  if (xp.shape().size() != 1 || xp.shape() != fp.shape() || xp.size() == 0) {
    throw ShapeError(fmt::format("interp needs xp and fp of one shape (n,), n > 0, not {} and {}",
                                 to_string(xp.shape()), to_string(fp.shape())));
  }
  const int64_t last = xp.size() - 1;
  const UntypedArray knots = flat(cast(xp, float64));
  const UntypedArray values = flat(cast(fp, promote(fp.dtype(), float64)));
  const Term at = cast(x, float64);
  const Term low = apply(Op::maximum, search(Op::search_right, knots, at) - 1, 0);
  const Term high = apply(Op::minimum, low + 1, last);
  const Term x0 = gather(knots, low);
  const Term x1 = gather(knots, high);
  const Term y0 = gather(values, low);
  const Term y1 = gather(values, high);
  const Term slope = (y1 - y0) / (x1 - x0);
  const Term line = slope * (at - x0) + y0;
  // An infinite y0 gives NaN from the left, but not from the right.
  const Term from_right = where(y0 == y1, y0, slope * (at - x1) + y1);
  Term result = where(at <= x0 || low == last, y0, where(apply(Op::isnan, line), from_right, line));
  if (options.left) result = where(at < gather(knots, 0), *options.left, result);
  if (options.right) result = where(at > gather(knots, last), *options.right, result);
  const Term falls = Term(along(knots, 0, 1, last)) < Term(along(knots, 0, 0, last));
  const UntypedArray descents = reduce(Reducer::Sum, falls, dtype_of<int64_t>(), {});
  return evaluate(where(apply(Op::isnan, at), at, where(Term(descents) > 0, not_a_number, result)));
}

}  // namespace cusk::detail::dense
