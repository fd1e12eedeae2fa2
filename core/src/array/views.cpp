#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/core/error.hpp>
#include <cusk/internal/operands.hpp>

namespace cusk::detail {
namespace {

using std::int64_t;

struct Progression {
  int64_t first;
  int64_t step;
  int64_t count;
};

// Python's slice.indices.
Progression resolve(const Slice& slice, int64_t extent) {
  const int64_t step = std::max(slice.step.value_or(1), -INT64_MAX);
  if (step == 0) throw ValueError("a slice's step cannot be zero");
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = extent + lowest;
  const auto bound = [&](std::optional<int64_t> given, int64_t omitted) {
    if (!given) return omitted;
    return std::clamp(*given < 0 ? *given + extent : *given, lowest, highest);
  };
  const int64_t start = bound(slice.start, step > 0 ? lowest : highest);
  const int64_t stop = bound(slice.stop, step > 0 ? highest : lowest);
  const int64_t distance = step > 0 ? stop - start : start - stop;
  if (distance <= 0) return {0, 1, 0};
  const int64_t count = (distance - 1) / std::abs(step) + 1;
  return {start, count == 1 ? 1 : step, count};
}

UntypedArray without_axes(const UntypedArray& array) {
  return {array.buffer, array.offset, array.dtype, {}, {}};
}

void add_axis(UntypedArray& view, int64_t extent, int64_t stride) {
  view.shape.push_back(extent);
  view.strides.push_back(stride);
}

// The number of axes that an ellipsis stands for.
int unnamed_axes(const Shape& shape, std::initializer_list<Subscript> subscripts) {
  int named = 0;
  int ellipses = 0;
  for (const Subscript& subscript : subscripts) {
    if (std::holds_alternative<Ellipsis>(subscript)) {
      ++ellipses;
    } else if (!std::holds_alternative<None>(subscript)) {
      ++named;
    }
  }
  if (ellipses > 1) throw IndexError("an index can have only one ellipsis");
  if (named > shape.size()) {
    throw IndexError(fmt::format("{} indices are too many for shape {}", named, to_string(shape)));
  }
  return shape.size() - named;
}

Shape with_inferred_extent(const UntypedArray& array, const Shape& requested) {
  Shape shape = requested;
  const auto* unknown = std::find(requested.begin(), requested.end(), -1);
  if (unknown != requested.end()) {
    if (std::count(requested.begin(), requested.end(), -1) > 1) {
      throw ShapeError(fmt::format("shape {} has more than one unknown extent", to_string(shape)));
    }
    int64_t& extent = shape[static_cast<int>(unknown - requested.begin())];
    extent = 1;
    const int64_t known = checked_size(shape, array.dtype);
    if (known > 0) extent = array.size() / known;
    if (known > 0 && extent * known == array.size()) return shape;
  } else if (checked_size(shape, array.dtype) == array.size()) {
    return shape;
  }
  throw ShapeError(
      fmt::format("cannot reshape {} to {}", to_string(array.shape), to_string(requested)));
}

// From the last axis up, new axes are cut out of runs of evenly spaced elements.
std::optional<Strides> strides_without_copy(const UntypedArray& array, const Shape& shape) {
  Strides strides = shape;
  int old_axis = array.shape.size() - 1;
  int64_t run_left = 1;
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    while (run_left % shape[axis] != 0) {
      const int64_t extent = array.shape[old_axis];
      const int64_t old_stride = array.strides[old_axis--];
      if (extent == 1) continue;
      if (run_left == 1) {
        stride = old_stride;
      } else if (old_stride != stride * run_left) {
        return std::nullopt;
      }
      run_left *= extent;
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run_left /= shape[axis];
  }
  return strides;
}

}  // namespace

UntypedArray subscript(const UntypedArray& array, std::initializer_list<Subscript> subscripts) {
  const int unnamed = unnamed_axes(array.shape, subscripts);
  UntypedArray view = without_axes(array);
  int axis = 0;
  const auto keep_axes = [&](int count) {
    for (; count > 0; --count, ++axis) add_axis(view, array.shape[axis], array.strides[axis]);
  };
  for (const Subscript& subscript : subscripts) {
    if (const auto* index = std::get_if<int64_t>(&subscript)) {
      const int64_t extent = array.shape[axis];
      if (*index < -extent || *index >= extent) {
        throw IndexError(fmt::format("index {} is out of range for axis {} of shape {}", *index,
                                     axis, to_string(array.shape)));
      }
      view.offset += (*index < 0 ? *index + extent : *index) * array.strides[axis++];
    } else if (const auto* slice = std::get_if<Slice>(&subscript)) {
      const Progression taken = resolve(*slice, array.shape[axis]);
      view.offset += taken.first * array.strides[axis];
      add_axis(view, taken.count, taken.step * array.strides[axis++]);
    } else if (std::holds_alternative<None>(subscript)) {
      add_axis(view, 1, 0);
    } else {
      keep_axes(unnamed);
    }
  }
  keep_axes(array.shape.size() - axis);
  if (view.size() == 0) view.offset = 0;
  return view;
}

UntypedArray reshape(const UntypedArray& array, Shape shape) {
  shape = with_inferred_extent(array, shape);
  if (array.is_contiguous()) {
    return {array.buffer, array.offset, array.dtype, shape, row_major_strides(shape)};
  }
  if (const auto strides = strides_without_copy(array, shape)) {
    return {array.buffer, array.offset, array.dtype, shape, *strides};
  }
  return reshape(copy(array, array.buffer.device()), shape);
}

UntypedArray transpose(const UntypedArray& array) {
  Axes reversed;
  for (int axis = array.shape.size() - 1; axis >= 0; --axis) reversed.push_back(axis);
  return transpose(array, reversed);
}

UntypedArray transpose(const UntypedArray& array, const Axes& axes) {
  if (axes.size() != array.shape.size()) {
    throw ShapeError(
        fmt::format("axes {} do not match shape {}", to_string(axes), to_string(array.shape)));
  }
  UntypedArray view = without_axes(array);
  std::array<bool, max_ndim> taken{};
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, array.shape.size());
    if (taken[axis]) throw ValueError(fmt::format("axes {} repeat an axis", to_string(axes)));
    taken[axis] = true;
    add_axis(view, array.shape[axis], array.strides[axis]);
  }
  return view;
}

UntypedArray broadcast_to(const UntypedArray& array, const Shape& shape) {
  checked_size(shape, array.dtype);
  const int added = shape.size() - array.shape.size();
  UntypedArray view = without_axes(array);
  bool fits = added >= 0;
  for (int axis = 0; fits && axis < shape.size(); ++axis) {
    const bool repeats = axis < added || array.shape[axis - added] == 1;
    fits = repeats || array.shape[axis - added] == shape[axis];
    add_axis(view, shape[axis], repeats ? 0 : array.strides[axis - added]);
  }
  if (!fits) {
    throw ShapeError(
        fmt::format("cannot broadcast shape {} to {}", to_string(array.shape), to_string(shape)));
  }
  return view;
}

}  // namespace cusk::detail
