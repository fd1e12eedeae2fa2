#pragma once

#include <functional>

#include "arrays/axes.hpp"

namespace cusk::detail::dense {

/// Gives the source's index along `axis` from the result's.
using IndexMap = std::function<Term(int axis, const Term& index)>;

/// A term of `shape` that reads `a` through a map for each axis.
inline Term remapped(const UntypedArray& a, const Shape& shape, const IndexMap& map) {
  Term offsets = position(shape, repeated(0, shape.size()));
  for (int axis = 0; axis < shape.size(); ++axis) {
    offsets = offsets + map(axis, index_along(axis, shape.size(), shape[axis])) * a.strides[axis];
  }
  return gather(a, offsets);
}

/// A view with leading axes of length one, up to `ndim` axes.
inline UntypedArray with_ndim(const UntypedArray& a, int ndim) {
  return broadcast_to(a, joined(repeated(1, ndim - a.shape.size()), a.shape));
}

/// Each extent times its factor. Throws OverflowError.
inline Shape scaled(Shape shape, const Shape& factors) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = checked_size({shape[axis], factors[axis]}, boolean);
  }
  return shape;
}

}  // namespace cusk::detail::dense
