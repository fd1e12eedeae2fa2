#include <algorithm>

#include <fmt/core.h>

#include <cusk/fft/fourier.hpp>
#include <cusk/fft/helpers.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/step.hpp>

#include "arrays/pointwise.hpp"
#include "arrays/request.hpp"
#include "arrays/workspace.hpp"

namespace cusk::detail::spectral {
namespace {

[[noreturn]] void refuse(const Shape& a, const Shape& b, std::string_view cause) {
  throw ShapeError(
      fmt::format("in1 has shape {} and in2 {}, but {}", to_string(a), to_string(b), cause));
}

// Along an axis where either has length one, convolving is broadcasting.
Axes convolved_axes(const Shape& a, const Shape& b, const AxisSelection& selection) {
  if (a.size() != b.size()) refuse(a, b, "they must have as many axes");
  const Axes chosen = resolve_axes(selection, a.size());
  if (selection.axes() && chosen.empty()) throw ValueError("axes is empty");
  Axes axes;
  for (int axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1 || b[axis] == 1) continue;
    if (contains(chosen, axis)) {
      axes.push_back(axis);
    } else if (a[axis] != b[axis]) {
      refuse(a, b, fmt::format("axis {} is not among axes, and cannot be broadcast", axis));
    }
  }
  return axes;
}

Shape result_shape(const Shape& a, const Shape& b, const Shape& full, const Axes& axes,
                   fft::ConvolveMode mode) {
  if (mode == fft::ConvolveMode::full) return full;
  if (mode == fft::ConvolveMode::same) return a;
  if (mode != fft::ConvolveMode::valid) throw ValueError("mode must be full, same or valid");
  Shape shape = full;
  bool a_covers = true;
  bool b_covers = true;
  for (int axis = 0; axis < a.size(); ++axis) {
    if (!contains(axes, axis)) continue;
    a_covers = a_covers && a[axis] >= b[axis];
    b_covers = b_covers && b[axis] >= a[axis];
    shape[axis] = std::abs(a[axis] - b[axis]) + 1;
  }
  if (!a_covers && !b_covers) refuse(a, b, "mode valid needs one to cover the other");
  return shape;
}

UntypedArray broadcast_product(const UntypedArray& a, const UntypedArray& b) {
  Shape shape = a.shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = std::max(shape[axis], b.shape[axis]);
  }
  UntypedArray product = contiguous(broadcast_to(a, shape));
  multiply(product, contiguous(broadcast_to(b, shape)));
  return product;
}

}  // namespace

UntypedArray convolve(const UntypedArray& in1, const UntypedArray& in2,
                      const fft::ConvolveOptions& options) {
  const Device device = in1.buffer.device();
  require_same_device("in1", device, "in2", in2.buffer.device());
  const Axes axes = convolved_axes(in1.shape, in2.shape, options.axes);
  const bool real = !holds_complex(in1) && !holds_complex(in2);
  if (in1.size() == 0 || in2.size() == 0) {
    return allocate(real ? in1.dtype : complex_type(in1.dtype), 0, device);
  }
  Shape full = in1.shape;
  fft::NdOptions padding{.axes = axes};
  for (int axis = 0; axis < full.size(); ++axis) {
    if (contains(axes, axis)) {
      full[axis] += in2.shape[axis] - 1;
      padding.shape.push_back(fft::next_fast_len(full[axis], {.real = real}));
    } else {
      full[axis] = std::max(full[axis], in2.shape[axis]);
    }
  }
  const Shape shape = result_shape(in1.shape, in2.shape, full, axes, options.mode);

  const Step step(device, [&] { return "fftconvolve " + to_string(shape); });
  const bool halves = real && !axes.empty();
  const Transform forward = halves ? Transform::rfft : Transform::fft;
  const Operand product{broadcast_product(fourier(forward, {in1, false}, padding),
                                          fourier(forward, {in2, false}, padding)),
                        true};
  padding.overwrite_x = true;
  UntypedArray padded = fourier(halves ? Transform::irfft : Transform::ifft, product, padding);
  if (real && !halves) padded = view_of_part(padded, 0);
  Shape start = full;
  for (int axis = 0; axis < start.size(); ++axis) start[axis] = (full[axis] - shape[axis]) / 2;
  return copy(window(padded, shape, start), device);
}

}  // namespace cusk::detail::spectral
