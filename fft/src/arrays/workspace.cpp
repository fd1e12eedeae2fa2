#include "arrays/workspace.hpp"

#include <algorithm>
#include <complex>

#include <cusk/internal/overlap.hpp>

namespace cusk::detail::spectral {

DType real_type(DType dtype) {
  return {DType::Kind::real, static_cast<std::uint8_t>(dtype.alignment())};
}

DType complex_type(DType dtype) {
  return {DType::Kind::complex, static_cast<std::uint8_t>(2 * dtype.alignment())};
}

UntypedArray window(const UntypedArray& array, const Shape& shape, const Shape& start) {
  UntypedArray view = array;
  view.shape = shape;
  for (int axis = 0; axis < start.size(); ++axis) view.offset += start[axis] * view.strides[axis];
  return view;
}

bool is_ready(const UntypedArray& array, DType dtype, const Shape& shape) {
  return array.dtype == dtype && array.shape == shape && array.is_contiguous() &&
         first_address(array) % engine_alignment == 0;
}

void load(const UntypedArray& target, const UntypedArray& source) {
  Shape shared = target.shape;
  for (int axis = 0; axis < shared.size(); ++axis) {
    shared[axis] = std::min(shared[axis], source.shape[axis]);
  }
  const bool widens = target.dtype != source.dtype;
  if (widens || shared != target.shape) {
    const std::complex<double> zero;
    fill(target, &zero);
  }
  assign(window(widens ? view_of_part(target, 0) : target, shared), window(source, shared));
}

void Workspace::grow(Buffer& buffer, std::size_t bytes) const {
  if (buffer.size() >= bytes) return;
  buffer = Buffer();
  buffer = Buffer(bytes, device_);
}

UntypedArray Workspace::array(DType dtype, const Shape& shape) {
  Buffer& buffer = dtype.kind == DType::Kind::complex ? complex_ : real_;
  grow(buffer, static_cast<std::size_t>(checked_size(shape, dtype) * dtype.bytes));
  return {buffer, 0, dtype, shape, row_major_strides(shape)};
}

void Workspace::run(const Engine& engine, const UntypedArray& in, const UntypedArray& out) {
  reserve_for(engine);
  engine.run(in, out, engine_area_);
}

}  // namespace cusk::detail::spectral
