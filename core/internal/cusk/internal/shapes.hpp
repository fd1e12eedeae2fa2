#pragma once

// Shapes, lists of axes and views that several modules build.

#include <cstdint>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// The axes below `ndim` that are not among `axes`.
Axes other_axes(const Axes& axes, int ndim);

Shape part(const Shape& shape, int first, int last);
Shape joined(Shape first, const Shape& second);
Shape picked(const Shape& shape, const Axes& axes);
Shape repeated(std::int64_t value, int count);

/// A view of a complex array's real (0) or imaginary (1) parts.
UntypedArray view_of_part(const UntypedArray& complex, int which);

}  // namespace cusk::detail
