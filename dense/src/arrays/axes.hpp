#pragma once

// Axis arguments, and the shapes and views that follow from them.

#include <optional>

#include <cusk/core/reduce_options.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/shapes.hpp>

#include "expression/compose.hpp"
#include "expression/pass.hpp"

namespace cusk::detail::dense {

/// Throws for an axis that is out of range or repeated.
Axes normalize_axes(const Axes& axes, int ndim);
AxisSet axis_set(const AxisSelection& selection, int ndim);

/// Nothing for `none`. Throws ValueError for a list.
std::optional<int> one_axis(const AxisSelection& selection, int ndim);

Shape with_extent(Shape shape, int axis, int64_t extent);

/// What a reduction over `axes` leaves.
Shape reduced_shape(const Shape& shape, const AxisSet& axes, bool keepdims);

/// A view of `count` places along an axis, from `first`.
UntypedArray along(UntypedArray a, int axis, int64_t first, int64_t count);

/// A view with `count` more axes of length one at the end.
UntypedArray with_trailing_axes(UntypedArray a, int count);

}  // namespace cusk::detail::dense
