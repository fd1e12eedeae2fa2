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

}  // namespace cusk::detail::dense
