#include "fourier/schedule.hpp"

#include <algorithm>
#include <array>

#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/internal/trace.hpp>

#include "arrays/pointwise.hpp"
#include "fourier/hermitian.hpp"

namespace cusk::detail::spectral {
namespace {

Domain domain_of(Transform transform) {
  if (transform == Transform::fft || transform == Transform::ifft) return Domain::complex;
  const bool from_real = transform == Transform::rfft || transform == Transform::ihfft;
  return from_real ? Domain::from_real : Domain::to_real;
}

enum class Place : std::uint8_t { front, batch, back, real_axis };

// Leaves the axes in their order wherever the engines can take them so.
Axes order_of_axes(const Request& request, std::int64_t real_axis) {
  const int ndim = request.shape.size();
  int leading = 0;
  while (leading < ndim && (contains(request.axes, leading) || request.shape[leading] == 1)) {
    ++leading;
  }
  std::array<Place, max_ndim> places{};
  int at_back = real_axis >= 0 ? 1 : 0;
  for (int axis = ndim - 1; axis >= 0; --axis) {
    if (axis == real_axis) {
      places[axis] = Place::real_axis;
    } else if (axis >= leading && (!contains(request.axes, axis) || request.shape[axis] == 1)) {
      places[axis] = Place::batch;
    } else {
      places[axis] = axis >= leading && at_back++ < max_rank ? Place::back : Place::front;
    }
  }
  Axes order;
  for (const Place place : {Place::front, Place::batch, Place::back, Place::real_axis}) {
    for (int axis = 0; axis < ndim; ++axis) {
      if (places[axis] == place) order.push_back(axis);
    }
  }
  return order;
}

std::int64_t product(const Shape& shape, int first, int last) {
  std::int64_t size = 1;
  for (int axis = first; axis < last; ++axis) size *= shape[axis];
  return size;
}

}  // namespace

Schedule::Schedule(Transform transform, DType dtype, const Request& request, fft::Norm norm,
                   Device device)
    : domain_(domain_of(transform)),
      real_(real_type(dtype)),
      complex_(complex_type(dtype)),
      signal_(request.shape),
      spectrum_(domain_ == Domain::complex ? request.shape : halved(request)),
      conjugates_(transform == Transform::hfft || transform == Transform::ihfft),
      order_(order_of_axes(request, domain_ == Domain::complex ? -1 : request.axes[-1])) {
  const bool inverse = transform == Transform::ifft || domain_ == Domain::to_real;
  double length = 1;
  for (const std::int64_t axis : request.axes) {
    length *= static_cast<double>(signal_[static_cast<int>(axis)]);
  }
  scale_ = scale_for(norm, inverse != conjugates_, length);
  if (checked_size(signal_, complex_) > 0) plan_passes(request, device, inverse);
}

// From the last axis, in runs of adjacent ones. Axes of length one count for nothing.
void Schedule::plan_passes(const Request& request, Device device, bool inverse) {
  const Shape signal = picked(signal_, order_);
  const Shape spectrum = picked(spectrum_, order_);
  const int ndim = signal.size();
  const auto is_transformed = [&](int axis) { return contains(request.axes, order_[axis]); };
  for (int last = ndim; last > 0;) {
    if (signal[last - 1] == 1 || !is_transformed(last - 1)) {
      --last;
      continue;
    }
    int first = last;
    std::vector<std::int64_t> lengths;
    while (first > 0 && lengths.size() < max_rank &&
           (signal[first - 1] == 1 || is_transformed(first - 1))) {
      if (signal[--first] > 1) lengths.insert(lengths.begin(), signal[first]);
    }
    const Layout layout{.device = device,
                        .single_precision = real_.bytes == 4,
                        .domain = last == ndim ? domain_ : Domain::complex,
                        .inverse = inverse,
                        .outer = product(spectrum, 0, first),
                        .lengths = lengths,
                        .inner = product(spectrum, last, ndim)};
    if (layout.domain == Domain::complex) {
      complex_passes_.push_back(engine_for(layout));
    } else {
      real_layout_ = layout;
      real_pass_ = engine_for(layout);
    }
    last = first;
  }
}

void Schedule::reserve(Workspace& workspace, bool may_destroy_input) const {
  if (real_pass_) workspace.reserve_for(*real_pass_);
  for (const auto& pass : complex_passes_) workspace.reserve_for(*pass);
  const auto is_transposed = [&](const Shape& shape) {
    return !transpose({Buffer(), 0, real_, shape, row_major_strides(shape)}, order_)
                .is_contiguous();
  };
  const bool copies_input = domain_ == Domain::to_real && !may_destroy_input;
  if (copies_input || is_transposed(spectrum_)) workspace.array(complex_, spectrum_);
  if (real_pass_ && is_transposed(signal_)) workspace.array(real_, signal_);
}

void Schedule::run(const UntypedArray& in, const UntypedArray& out, Workspace& workspace,
                   bool may_destroy_input) const {
  prepare_to_write(out);
  if (out.size() == 0) return;
  const Phase phase("fft");
  const Step step(out.buffer.device(), [&] { return "fft " + to_string(signal_); });
  if (domain_ == Domain::to_real) {
    run_to_real(transpose(in, order_), transpose(out, order_), workspace, may_destroy_input);
  } else {
    run_to_complex(transpose(in, order_), transpose(out, order_), workspace);
  }
}

void Schedule::run_to_complex(UntypedArray in, const UntypedArray& out,
                              Workspace& workspace) const {
  const bool in_place = in.dtype == out.dtype && in.shape == out.shape && same_elements(in, out);
  const bool direct = is_ready(out, complex_, out.shape) && (in_place || !may_overlap(in, out));
  const UntypedArray spectrum = direct ? out : workspace.array(complex_, out.shape);
  const Shape signal = picked(signal_, order_);
  if (!is_ready(in, real_pass_ ? real_ : complex_, signal)) {
    const UntypedArray staged = real_pass_ ? workspace.array(real_, signal) : spectrum;
    load(staged, in);
    in = staged;
  }
  if (real_pass_) workspace.run(*real_pass_, std::exchange(in, spectrum), spectrum);
  for (const auto& pass : complex_passes_) {
    workspace.run(*pass, std::exchange(in, spectrum), spectrum);
  }
  rescale(spectrum, in, scale_, conjugates_);
  if (!direct) assign(out, spectrum);
}

void Schedule::run_to_real(const UntypedArray& in, const UntypedArray& out, Workspace& workspace,
                           bool may_destroy_input) const {
  const Shape shape = picked(spectrum_, order_);
  const bool ready = is_ready(in, complex_, shape);
  const bool in_place = ready && may_destroy_input;
  if (in_place) prepare_to_write(in);
  const UntypedArray spectrum = in_place ? in : workspace.array(complex_, shape);
  // The copy that protects the input also scales it.
  if (!ready) load(spectrum, in);
  rescale(spectrum, ready ? in : spectrum, scale_, conjugates_);
  for (const auto& pass : complex_passes_) workspace.run(*pass, spectrum, spectrum);
  if (!real_pass_) return assign(out, view_of_part(spectrum, 0));

  make_hermitian(spectrum, real_layout_);
  const bool direct = is_ready(out, real_, out.shape);
  const UntypedArray signal = direct ? out : workspace.array(real_, out.shape);
  workspace.run(*real_pass_, spectrum, signal);
  if (!direct) assign(out, signal);
}

}  // namespace cusk::detail::spectral
