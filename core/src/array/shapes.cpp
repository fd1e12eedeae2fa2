#include <algorithm>

#include <cusk/internal/shapes.hpp>

namespace cusk::detail {

Axes other_axes(const Axes& axes, int ndim) {
  Axes others;
  for (int axis = 0; axis < ndim; ++axis) {
    if (std::ranges::count(axes, axis) == 0) others.push_back(axis);
  }
  return others;
}

Shape part(const Shape& shape, int first, int last) {
  Shape some;
  for (int axis = first; axis < last; ++axis) some.push_back(shape[axis]);
  return some;
}

Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t extent : second) first.push_back(extent);
  return first;
}

Shape picked(const Shape& shape, const Axes& axes) {
  Shape some;
  for (const std::int64_t axis : axes) some.push_back(shape[static_cast<int>(axis)]);
  return some;
}

Shape repeated(std::int64_t value, int count) {
  Shape shape;
  while (shape.size() < count) shape.push_back(value);
  return shape;
}

UntypedArray view_of_part(const UntypedArray& complex, int which) {
  UntypedArray view = complex;
  view.dtype = {DType::Kind::real, static_cast<std::uint8_t>(complex.dtype.bytes / 2)};
  view.offset = 2 * complex.offset + which;
  for (int axis = 0; axis < view.shape.size(); ++axis) view.strides[axis] *= 2;
  return view;
}

}  // namespace cusk::detail
