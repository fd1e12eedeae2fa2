#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/step.hpp>

#include "indexing/places.hpp"
#include "indexing/scatter_kernels.hpp"

namespace cusk::detail::dense {
namespace {

Places places_along(const UntypedArray& a, const Term& indices, const AxisSelection& selection,
                    IndexMode mode) {
  const std::optional<int> axis = one_axis(selection, a.shape.size());
  return axis ? places_at(a, *axis, *axis + 1, indices, mode)
              : places_at(a, 0, a.shape.size(), indices, mode);
}

// Whether the keys are a mask, which must then fit.
bool is_masked(const Selected& selected) {
  const Term& key = selected.keys[0];
  if (key.dtype() != boolean) return false;
  const Shape& shape = selected.array.shape;
  if (key.shape().size() > shape.size() || key.shape() != part(shape, 0, key.shape().size())) {
    throw IndexError(fmt::format("a mask of shape {} does not fit an array of shape {}",
                                 to_string(key.shape()), to_string(shape)));
  }
  require_same_device("the array", selected.array.buffer.device(), "the mask", key.device());
  return true;
}

Places places_of(const Selected& selected) {
  const auto& [array, keys] = selected;
  if (is_masked(selected)) return places_under(array, keys[0]);
  if (std::ssize(keys) > array.shape.size()) {
    throw IndexError(fmt::format("{} arrays of indices are too many for shape {}", keys.size(),
                                 to_string(array.shape)));
  }
  Places places = places_at(array, 0, 1, keys[0], IndexMode::raise);
  for (; places.last < std::ssize(keys); ++places.last) {
    const int axis = places.last;
    places.offsets =
        places.offsets + places_at(array, axis, axis + 1, keys[axis], IndexMode::raise).offsets;
    places.distinct = false;
  }
  return places;
}

// Needs no count, so it does not wait.
void store_under_mask(const Selected& selected, const Term& values) {
  const UntypedArray& array = selected.array;
  const Term& mask = selected.keys[0];
  const int missing = array.shape.size() - mask.shape().size();
  store(array, where(missing == 0 ? mask : with_trailing_axes(materialize(mask), missing),
                     cast(values, array.dtype), array));
}

}  // namespace

UntypedArray take(const UntypedArray& a, const Term& indices, const IndexOptions& options) {
  const Step step(a.buffer.device(), "take");
  return evaluate(places_along(a, indices, options.axis, options.mode).read());
}

void put(const UntypedArray& a, const Term& indices, const Term& values,
         const IndexOptions& options) {
  const Step step(a.buffer.device(), "put");
  const Places places = places_along(a, indices, options.axis, options.mode);
  if (options.axis.axes() || values.shape().empty() || values.shape() == indices.shape()) {
    return places.write(values);
  }
  if (values.size() == 0 && indices.size() > 0) throw ValueError("put has no values to write");
  const Term counting = position(indices.shape(), row_major_strides(indices.shape()));
  places.write(gather(flat(values), counting % values.size()));
}

void add_at(const UntypedArray& a, const Term& indices, const Term& values,
            const AddAtOptions& options) {
  const Step step(a.buffer.device(), "add_at");
  places_along(a, indices, options.axis, options.mode).add(values);
}

UntypedArray flatnonzero(const Term& x) {
  forbid_in_recording("counting the elements of a mask");
  return true_positions(flat(cast(x, boolean)));
}

Arrays nonzero(const Term& x) {
  const Shape& shape = x.shape();
  if (shape.empty()) throw ShapeError("nonzero needs at least one axis, not shape ()");
  const UntypedArray positions = flatnonzero(x);
  if (shape.size() == 1) return {positions};
  const Strides strides = row_major_strides(shape);
  Arrays indices;
  for (int axis = 0; axis < shape.size(); ++axis) {
    indices.push_back(evaluate(quotient(positions, strides[axis]) % shape[axis]));
  }
  return indices;
}

Term Selected::read() const { return places_of(*this).read(); }

void Selected::write(const Term& values) const {
  if (values.shape().empty() && is_masked(*this)) return store_under_mask(*this, values);
  places_of(*this).write(values);
}

void Selected::update(Op op, const Term& values) const {
  if (values.shape().empty() && is_masked(*this)) {
    return store_under_mask(*this, apply(op, array, values));
  }
  const Places places = places_of(*this);
  places.write(apply(op, places.read(), values));
}

}  // namespace cusk::detail::dense
