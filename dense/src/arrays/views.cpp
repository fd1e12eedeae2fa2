#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/elementwise.hpp>
#include <cusk/dense/shapes.hpp>

#include "arrays/axes.hpp"

namespace cusk::detail::dense {
namespace {

int axis_to_split(const UntypedArray& a, const AxisSelection& selection) {
  const std::optional<int> axis = one_axis(selection, a.shape.size());
  if (!axis) throw ValueError("split needs an axis");
  return *axis;
}

}  // namespace

UntypedArray complex_part(const UntypedArray& array, int part) { return view_of_part(array, part); }

UntypedArray moveaxis(const UntypedArray& a, const Axes& source, const Axes& destination) {
  if (source.size() != destination.size()) {
    throw ValueError(
        fmt::format("cannot move axes {} to {}", to_string(source), to_string(destination)));
  }
  const int ndim = a.shape.size();
  Axes from = normalize_axes(source, ndim);
  Axes to = normalize_axes(destination, ndim);
  from = joined(from, other_axes(from, ndim));
  to = joined(to, other_axes(to, ndim));
  Axes order = from;
  for (int i = 0; i < ndim; ++i) order[static_cast<int>(to[i])] = from[i];
  return transpose(a, order);
}

UntypedArray swapaxes(const UntypedArray& a, int64_t first, int64_t second) {
  const int ndim = a.shape.size();
  Axes order = other_axes({}, ndim);
  std::swap(order[normalize_axis(first, ndim)], order[normalize_axis(second, ndim)]);
  return transpose(a, order);
}

UntypedArray squeeze(const UntypedArray& a, const AxisSelection& axis) {
  AxisSet dropped = axis_set(axis, a.shape.size());
  for (int i = 0; i < a.shape.size(); ++i) {
    if (!dropped[i] || a.shape[i] == 1) continue;
    if (axis.axes()) {
      throw ShapeError(fmt::format("cannot squeeze axis {} of shape {}: its length is not one", i,
                                   to_string(a.shape)));
    }
    dropped.reset(i);
  }
  return {a.buffer, a.offset, a.dtype, reduced_shape(a.shape, dropped, false),
          reduced_shape(a.strides, dropped, false)};
}

UntypedArray expand_dims(const UntypedArray& a, const Axes& axes) {
  const int ndim = a.shape.size();
  return moveaxis(with_trailing_axes(a, axes.size()),
                  part(other_axes({}, ndim + axes.size()), ndim, ndim + axes.size()), axes);
}

UntypedArray flip(const UntypedArray& a, const AxisSelection& axis) {
  const AxisSet flipped = axis_set(axis, a.shape.size());
  UntypedArray view = a;
  for (int i = 0; i < a.shape.size(); ++i) {
    if (!flipped[i]) continue;
    view = along(view, i, a.shape[i] - 1, a.shape[i]);
    view.strides[i] = -a.strides[i];
  }
  return view;
}

UntypedArray diagonal(const UntypedArray& a, int64_t offset, int64_t first_axis,
                      int64_t second_axis) {
  if (a.shape.size() < 2) {
    throw ShapeError(fmt::format("shape {} has no diagonal", to_string(a.shape)));
  }
  const UntypedArray m = moveaxis(a, {first_axis, second_axis}, {-2, -1});
  offset = std::clamp(offset, -m.shape[-2], m.shape[-1]);
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  const int64_t length = std::min(m.shape[-2] - row, m.shape[-1] - column);
  UntypedArray view = along(along(m, -2, row, length), -1, column, length);
  view.strides[-2] += view.strides[-1];
  view.shape = part(view.shape, 0, m.shape.size() - 1);
  view.strides = part(view.strides, 0, m.shape.size() - 1);
  return view;
}

Arrays split_evenly(const UntypedArray& a, int64_t sections, const AxisSelection& axis) {
  const int split_axis = axis_to_split(a, axis);
  const int64_t extent = a.shape[split_axis];
  if (sections <= 0 || extent % sections != 0) {
    throw ValueError(
        fmt::format("an axis of length {} does not split into {} equal parts", extent, sections));
  }
  const int64_t length = extent / sections;
  Arrays pieces;
  for (int64_t i = 0; i < sections; ++i) pieces.push_back(along(a, split_axis, i * length, length));
  return pieces;
}

Arrays split_at(const UntypedArray& a, const std::vector<int64_t>& cuts,
                const AxisSelection& axis) {
  const int split_axis = axis_to_split(a, axis);
  const UntypedArray leading = swapaxes(a, 0, split_axis);
  Arrays pieces;
  for (std::size_t i = 0; i <= cuts.size(); ++i) {
    const Slice range =
        slice(i == 0 ? 0 : cuts[i - 1], i < cuts.size() ? cuts[i] : leading.shape[0]);
    pieces.push_back(swapaxes(subscript(leading, {range}), 0, split_axis));
  }
  return pieces;
}

}  // namespace cusk::detail::dense
