#include "indexing/places.hpp"

#include <bit>
#include <cstdlib>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/reductions.hpp>
#include <cusk/internal/scan_sort.hpp>

#include "indexing/scatter_kernels.hpp"
#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

[[noreturn]] void throw_out_of_range(const Term& index, int64_t extent) {
  const std::string shown = index.dtype() == uint64 ? std::to_string(value_of<std::uint64_t>(index))
                                                    : std::to_string(value_of<int64_t>(index));
  throw IndexError(fmt::format("index {} is out of range for {} elements", shown, extent));
}

void require_in_range(const Term& indices, int64_t extent) {
  if (is_constant(indices)) {
    const auto index = value_of<int64_t>(indices);
    if (index < (indices.dtype() == uint64 ? 0 : -extent) || index >= extent) {
      throw_out_of_range(indices, extent);
    }
    return;
  }
  forbid_in_recording("checking indices (take, put and add_at can wrap or clip them instead)");
  const Term outside = indices < -extent || indices >= extent;
  if (value_of<bool>(any(outside))) {
    throw_out_of_range(gather(flat(indices), argmax(outside)), extent);
  }
}

Term within(const Term& given, int64_t extent, IndexMode mode) {
  const Term indices = widened(given);
  if (indices.size() > 0 && (mode == IndexMode::raise || extent == 0)) {
    require_in_range(indices, extent);
  }
  if (mode == IndexMode::raise || extent == 0) {
    const Term checked = cast(indices, int64);
    return where(checked < 0, checked + extent, checked);
  }
  return cast(mode == IndexMode::wrap ? indices % extent : clamp(indices, 0, extent - 1), int64);
}

// From row-major positions within some axes to offsets.
Term offsets_of(const UntypedArray& array, int first, int last, Term positions) {
  const Shape shape = part(array.shape, first, last);
  const Strides strides = part(array.strides, first, last);
  if (strides == row_major_strides(shape)) return positions;
  Term offsets = 0;
  for (int axis = shape.size() - 1; axis > 0; --axis) {
    offsets = offsets + positions % shape[axis] * strides[axis];
    positions = quotient(positions, shape[axis]);
  }
  return offsets + positions * strides[0];
}

// Places and values as `scatter` takes them, in memory of their own.
struct Delivery {
  UntypedArray others, places, values;
};

Delivery delivery_of(const Places& to, const Term& values, DType dtype) {
  const UntypedArray& array = to.array;
  const Device device = array.buffer.device();
  require_same_device("the array", device, "the values", values.node().device.value_or(device));
  prepare_to_write(array);
  const auto others = [&](const Shape& all) {
    return joined(part(all, 0, to.first), part(all, to.last, all.size()));
  };
  const UntypedArray laid_out = allocate(dtype, to.shape(), device);
  store(laid_out, values);
  const int64_t outer = product_of(part(array.shape, 0, to.first));
  const int64_t inner = product_of(part(array.shape, to.last, array.shape.size()));
  return {evaluate(position(others(array.shape), others(array.strides)), int64, others(array.shape),
                   device),
          reshape(evaluate(to.offsets, int64, to.offsets.shape(), device), to.offsets.size()),
          reshape(laid_out, {outer, to.offsets.size(), inner})};
}

// Brings equal places together, in their given order.
void sort_places(const Places& to, Delivery& delivery) {
  int64_t lowest = 0;
  std::uint64_t span = 0;
  for (int axis = to.first; axis < to.last; ++axis) {
    const int64_t reach = (to.array.shape[axis] - 1) * to.array.strides[axis];
    lowest += std::min<int64_t>(reach, 0);
    span += std::abs(reach);
  }
  const int64_t count = delivery.places.size();
  Array<std::uint64_t> keys(evaluate(cast(delivery.places - lowest, uint64)));
  Array<int64_t> order(evaluate(index_along(0, 1, count), int64, count, keys.device()));
  sort_by_key(keys, order, static_cast<int>(std::bit_width(span)));
  store(delivery.places, cast(keys.untyped(), int64) + lowest);
  const Term sorted = order.untyped() * Term(delivery.values.strides[1]);
  delivery.values = evaluate(Places{delivery.values, 1, 2, sorted}.read());
}

}  // namespace

Shape Places::shape() const {
  return joined(joined(part(array.shape, 0, first), offsets.shape()),
                part(array.shape, last, array.shape.size()));
}

Term Places::read() const {
  const int ndim = array.shape.size();
  const int chosen = offsets.shape().size();
  const Term aligned =
      last == ndim || chosen == 0 ? offsets : with_trailing_axes(materialize(offsets), ndim - last);
  if (first == 0 && last == ndim) return gather(array, aligned);
  const Strides strides = joined(joined(part(array.strides, 0, first), repeated(0, chosen)),
                                 part(array.strides, last, ndim));
  return gather(array, aligned + position(shape(), strides));
}

void Places::write(const Term& values) const {
  Delivery delivery = delivery_of(*this, values, array.dtype);
  if (delivery.values.size() == 0) return;
  if (!distinct) sort_places(*this, delivery);
  scatter(array, delivery.others, delivery.places, delivery.values,
          distinct ? Keep::all : Keep::last);
}

void Places::add(const Term& values) const {
  Delivery delivery = delivery_of(*this, values, widened(array).dtype());
  if (delivery.values.size() == 0) return;
  sort_places(*this, delivery);
  sum_runs(delivery.places, delivery.values);
  const Shape& shape = delivery.values.shape;
  const Term before = gather(array, reshape(delivery.others, {shape[0], 1, shape[2]}) +
                                        Term(with_trailing_axes(delivery.places, 1)));
  scatter(array, delivery.others, delivery.places,
          evaluate(cast(widened(before) + delivery.values, array.dtype)), Keep::first);
}

Places places_at(const UntypedArray& array, int first, int last, const Term& indices,
                 IndexMode mode) {
  const Device device = array.buffer.device();
  require_same_device("the array", device, "the indices", indices.node().device.value_or(device));
  const Term positions = within(indices, product_of(part(array.shape, first, last)), mode);
  return {array, first, last, offsets_of(array, first, last, positions), indices.size() == 1};
}

Places places_under(const UntypedArray& array, int first, const Term& mask) {
  const int last = first + mask.shape().size();
  return {array, first, last, offsets_of(array, first, last, flatnonzero(mask)), true};
}

}  // namespace cusk::detail::dense
