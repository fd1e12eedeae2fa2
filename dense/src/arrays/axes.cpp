#include "arrays/axes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

namespace cusk::detail::dense {

Axes normalize_axes(const Axes& axes, int ndim) {
  Axes normal;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, ndim);
    if (std::ranges::count(normal, axis) > 0) {
      throw ValueError(fmt::format("axis {} is repeated in {}", axis, to_string(axes)));
    }
    normal.push_back(axis);
  }
  return normal;
}

AxisSet axis_set(const AxisSelection& selection, int ndim) {
  const auto& given = selection.axes();
  AxisSet set;
  for (const int64_t axis : given ? normalize_axes(*given, ndim) : other_axes({}, ndim)) {
    set.set(axis);
  }
  return set;
}

std::optional<int> one_axis(const AxisSelection& selection, int ndim) {
  const auto& given = selection.axes();
  if (!given) return std::nullopt;
  if (given->size() != 1) {
    throw ValueError(fmt::format("this function takes one axis, not {}", to_string(*given)));
  }
  return normalize_axis((*given)[0], ndim);
}

Shape with_extent(Shape shape, int axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Shape reduced_shape(const Shape& shape, const AxisSet& axes, bool keepdims) {
  Shape left;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!axes[axis] || keepdims) left.push_back(axes[axis] ? 1 : shape[axis]);
  }
  return left;
}

UntypedArray along(UntypedArray a, int axis, int64_t first, int64_t count) {
  a.shape[axis] = count;
  if (a.size() > 0) a.offset += first * a.strides[axis];
  return a;
}

UntypedArray with_trailing_axes(UntypedArray a, int count) {
  a.shape = joined(a.shape, repeated(1, count));
  a.strides = joined(a.strides, repeated(1, count));
  return a;
}

}  // namespace cusk::detail::dense
