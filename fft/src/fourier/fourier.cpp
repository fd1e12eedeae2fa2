#include <cusk/fft/fourier.hpp>

#include "fourier/schedule.hpp"

namespace cusk::detail::spectral {
namespace {

bool takes_half(Transform transform) {
  return transform == Transform::irfft || transform == Transform::hfft;
}

UntypedArray run(Transform transform, const Operand& x, const Request& request, fft::Norm norm,
                 bool overwrite_x) {
  const Device device = x.array.buffer.device();
  const Schedule schedule(transform, x.array.dtype, request, norm, device);
  const bool may_destroy = overwrite_x && x.writable;
  // A result never lives in borrowed memory, which its owner may free.
  const bool reuses = may_destroy && !takes_half(transform) && !x.array.buffer.is_borrowed() &&
                      is_ready(x.array, schedule.output_type(), schedule.output_shape());
  UntypedArray out =
      reuses ? x.array : allocate(schedule.output_type(), schedule.output_shape(), device);
  Workspace workspace(device);
  // Memory runs out, if at all, before the input is touched.
  schedule.reserve(workspace, may_destroy);
  schedule.run(x.array, out, workspace, may_destroy);
  return out;
}

}  // namespace

UntypedArray fourier(Transform transform, const Operand& x, const fft::Options& options) {
  return run(transform, x, resolve(x.array.shape, options.n, options.axis, takes_half(transform)),
             options.norm, options.overwrite_x);
}

UntypedArray fourier(Transform transform, const Operand& x, const fft::NdOptions& options) {
  return run(transform, x,
             resolve(x.array.shape, options.shape, options.axes, takes_half(transform)),
             options.norm, options.overwrite_x);
}

fft::NdOptions in_two_dimensions(fft::NdOptions options) {
  if (!options.axes.axes()) options.axes = {-2, -1};
  return options;
}

}  // namespace cusk::detail::spectral
