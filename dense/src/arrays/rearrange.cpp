// Copies that put elements in other places.

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/reductions.hpp>
#include <cusk/dense/shapes.hpp>
#include <cusk/internal/scan_sort.hpp>

#include "arrays/remap.hpp"

namespace cusk::detail::dense {
namespace {

void require_some(const Arrays& arrays) {
  if (arrays.empty()) throw ValueError("there are no arrays to join");
}

void require_count(int64_t count) {
  if (count < 0) throw ValueError(fmt::format("cannot repeat {} times", count));
}

// For each place of the result along the axis, the place that it repeats.
Term repeated_places(const Term& repeats, int64_t extent, Device device) {
  if (repeats.shape().size() > 1 || (repeats.size() != extent && repeats.size() != 1)) {
    throw ShapeError(fmt::format("counts of shape {} do not fit an axis of length {}",
                                 to_string(repeats.shape()), extent));
  }
  require_same_device("the array", device, "the counts", repeats.device());
  const UntypedArray starts = allocate(int64, extent + 1, device);
  const UntypedArray counts = along(starts, 0, 0, extent);
  store(counts, repeats);
  if (extent > 0) require_count(value_of<int64_t>(min(counts)));
  if (value_of<double>(sum(cast(counts, float64))) > 0x1p60) {
    throw OverflowError("the counts add up to more than an array can hold");
  }
  const int64_t total = counts_to_offsets(Array<int64_t>(starts));
  return search(Op::search_right, starts, index_along(0, 1, total)) - 1;
}

// `i` counts from the first of `n` elements, and may lie outside them.
Term folded_index(const Term& i, int64_t n, PadMode mode) {
  if (mode == PadMode::edge || n == 1) return clamp(i, 0, n - 1);
  if (mode == PadMode::wrap) return i % n;
  const int64_t period = mode == PadMode::reflect ? 2 * n - 2 : 2 * n;
  const Term phase = i % period;
  return where(phase < n, phase, (mode == PadMode::reflect ? period : period - 1) - phase);
}

}  // namespace

UntypedArray concatenate(Arrays arrays, const AxisSelection& axis) {
  require_some(arrays);
  const std::optional<int> given = one_axis(axis, arrays[0].shape.size());
  if (!given) {
    for (UntypedArray& piece : arrays) piece = reshape(piece, piece.size());
  }
  const int joint = given.value_or(0);
  const UntypedArray& first = arrays[0];
  Shape shape = with_extent(first.shape, joint, 0);
  for (const UntypedArray& piece : arrays) {
    if (piece.shape.size() != shape.size() ||
        with_extent(piece.shape, joint, shape[joint]) != shape) {
      throw ShapeError(fmt::format("cannot join shapes {} and {} along axis {}",
                                   to_string(first.shape), to_string(piece.shape), joint));
    }
    require_same_device("one array", first.buffer.device(), "another", piece.buffer.device());
    shape[joint] += piece.shape[joint];
  }
  UntypedArray result = allocate(first.dtype, shape, first.buffer.device());
  int64_t filled = 0;
  for (const UntypedArray& piece : arrays) {
    assign(along(result, joint, filled, piece.shape[joint]), piece);
    filled += piece.shape[joint];
  }
  return result;
}

UntypedArray stack(Arrays arrays, const AxisSelection& axis) {
  require_some(arrays);
  const Shape shape = arrays[0].shape;
  const std::optional<int> added = one_axis(axis, shape.size() + 1);
  if (!added) throw ValueError("stack needs an axis");
  for (UntypedArray& piece : arrays) {
    if (piece.shape != shape) {
      throw ShapeError(
          fmt::format("cannot stack shapes {} and {}", to_string(shape), to_string(piece.shape)));
    }
    piece = expand_dims(piece, *added);
  }
  return concatenate(std::move(arrays), *added);
}

UntypedArray tile(const UntypedArray& a, const Shape& repetitions) {
  std::ranges::for_each(repetitions, require_count);
  const UntypedArray source = with_ndim(a, repetitions.size());
  const Shape counts = joined(repeated(1, source.shape.size() - repetitions.size()), repetitions);
  return evaluate(remapped(source, scaled(source.shape, counts), [&](int axis, const Term& i) {
    return counts[axis] == 1 ? i : i % source.shape[axis];
  }));
}

UntypedArray repeat(const UntypedArray& a, const Term& repeats, const AxisSelection& axis) {
  const std::optional<int> given = one_axis(axis, a.shape.size());
  const UntypedArray source = given ? a : reshape(a, a.size());
  const int stretched = given.value_or(0);
  if (is_constant(repeats)) {
    const auto count = value_of<int64_t>(repeats);
    require_count(count);
    const Shape counts = with_extent(repeated(1, source.shape.size()), stretched, count);
    return evaluate(remapped(source, scaled(source.shape, counts), [&](int k, const Term& i) {
      return k == stretched ? quotient(i, count) : i;
    }));
  }
  const UntypedArray places =
      evaluate(repeated_places(repeats, source.shape[stretched], a.buffer.device()));
  return evaluate(
      remapped(source, with_extent(source.shape, stretched, places.size()),
               [&](int k, const Term& i) { return k == stretched ? gather(places, i) : i; }));
}

UntypedArray roll(const UntypedArray& a, const Shape& shifts, const AxisSelection& axis) {
  const auto& given = axis.axes();
  if (!given) return reshape(roll(reshape(a, a.size()), shifts, 0), a.shape);
  if (shifts.size() != given->size() && shifts.size() != 1 && given->size() != 1) {
    throw ShapeError(
        fmt::format("shifts {} do not fit axes {}", to_string(shifts), to_string(*given)));
  }
  Shape total = repeated(0, a.shape.size());
  const int pairs = given->size() == 1 ? shifts.size() : given->size();
  for (int i = 0; i < pairs; ++i) {
    const int k = normalize_axis((*given)[i % given->size()], a.shape.size());
    const int64_t n = std::max<int64_t>(a.shape[k], 1);
    total[k] = (total[k] + shifts[i % shifts.size()] % n + n) % n;
  }
  return evaluate(remapped(a, a.shape, [&](int k, const Term& i) {
    return total[k] == 0 ? i : i + where(i < total[k], a.shape[k] - total[k], -total[k]);
  }));
}

UntypedArray pad(const UntypedArray& a, const PadWidth& width, const PadOptions& options) {
  const int ndim = a.shape.size();
  const auto& pairs = width.pairs();
  if (pairs.size() != 1 && std::ssize(pairs) != ndim) {
    throw ShapeError(
        fmt::format("{} pairs of widths do not fit shape {}", pairs.size(), to_string(a.shape)));
  }
  Shape shape;
  Shape before;
  for (int axis = 0; axis < ndim; ++axis) {
    const auto [low, high] = pairs[axis % pairs.size()];
    if (std::min(low, high) < 0 || std::max(low, high) > INT64_MAX / 4) {
      throw ValueError(fmt::format("cannot pad by ({}, {})", low, high));
    }
    if (options.mode != PadMode::constant && a.shape[axis] == 0 && low + high > 0) {
      throw ValueError(fmt::format("axis {} is empty, so only a constant can pad it", axis));
    }
    before.push_back(low);
    shape.push_back(low + a.shape[axis] + high);
  }
  if (options.mode != PadMode::constant) {
    return evaluate(remapped(a, shape, [&](int axis, const Term& i) {
      if (shape[axis] == a.shape[axis]) return i;
      return folded_index(i - before[axis], a.shape[axis], options.mode);
    }));
  }
  UntypedArray result = allocate(a.dtype, shape, a.buffer.device());
  UntypedArray inside = result;
  for (int axis = 0; axis < ndim; ++axis) {
    const int64_t end = before[axis] + a.shape[axis];
    store(along(inside, axis, 0, before[axis]), options.constant_values);
    store(along(inside, axis, end, shape[axis] - end), options.constant_values);
    inside = along(inside, axis, before[axis], a.shape[axis]);
  }
  assign(inside, a);
  return result;
}

}  // namespace cusk::detail::dense
