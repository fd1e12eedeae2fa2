#include <algorithm>
#include <numbers>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <cusk/fft/cosine.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/internal/trace.hpp>

#include "arrays/pointwise.hpp"
#include "arrays/request.hpp"
#include "cosine/passes.hpp"

namespace cusk::detail::spectral {
namespace {

// What a transform of one point multiplies it by.
double factor_of_one_point(const CosinePass& pass) {
  if (pass.type == 1) return 2;
  if (pass.type == 4 || pass.orthogonalize) return std::numbers::sqrt2;
  return pass.type == 2 ? 2 : 1;
}

// Transforms `group`, which is cut or padded to `shape`. The result has those axes last in memory.
UntypedArray run_pass(CosinePass pass, const UntypedArray& x, const Shape& shape, const Axes& group,
                      Workspace& workspace) {
  const Device device = x.buffer.device();
  const Axes batch = other_axes(group, shape.size());
  const Axes order = joined(batch, group);
  const Shape arranged = picked(shape, order);
  pass.outer = checked_size(picked(shape, batch), x.dtype);
  pass.lengths = picked(shape, group);
  Axes restoring = order;
  for (int place = 0; place < order.size(); ++place) {
    restoring[static_cast<int>(order[place])] = place;
  }

  UntypedArray in = transpose(x, order);
  if (!is_ready(in, x.dtype, arranged)) {
    const UntypedArray staged = allocate(x.dtype, arranged, device);
    load(staged, in);
    in = staged;
  }
  const UntypedArray out = allocate(x.dtype, arranged, device);
  if (group.empty()) {
    rescale(out, in, pass.scale);
  } else if (pass.type == 2 || pass.type == 3) {
    run_reordered(pass, in, out, workspace);
  } else {
    run_extended(pass, in, out, workspace);
  }
  return transpose(out, restoring);
}

// The result's axes may lie in any order in memory.
UntypedArray run_passes(CosinePass pass, UntypedArray x, const Request& request) {
  std::vector<std::int64_t> axes;
  for (int axis = 0; axis < request.shape.size(); ++axis) {
    if (!contains(request.axes, axis)) continue;
    if (request.shape[axis] > 1) {
      axes.push_back(axis);
    } else {
      pass.scale *= factor_of_one_point(pass);
    }
  }
  Workspace workspace(x.buffer.device());
  const std::ptrdiff_t at_once = pass.type == 2 || pass.type == 3 ? max_rank : 1;
  do {
    const auto first = axes.end() - std::min(at_once, std::ssize(axes));
    x = run_pass(pass, x, request.shape, std::vector(first, axes.end()), workspace);
    axes.erase(first, axes.end());
    pass.scale = 1;
  } while (!axes.empty());
  return x;
}

template <class Options>
UntypedArray run(RealTransform transform, const UntypedArray& x, const Request& request,
                 const Options& options) {
  const int type = options.type;
  if (type < 1 || type > 4) {
    throw ValueError(fmt::format("type is {}, but must be 1, 2, 3 or 4", type));
  }
  const bool inverse = transform == RealTransform::idct || transform == RealTransform::idst;
  const bool sine = transform == RealTransform::dst || transform == RealTransform::idst;
  const bool is_empty = checked_size(request.shape, complex_type(x.dtype)) == 0;
  double length = 1;
  for (const std::int64_t axis : request.axes) {
    length *= static_cast<double>(period_of(type, sine, request.shape[static_cast<int>(axis)]));
    if (length == 0) {
      throw ValueError(fmt::format(
          "a cosine transform of type 1 needs a length of two or more, but axis {} has one", axis));
    }
  }
  const CosinePass pass{
      .type = inverse && (type == 2 || type == 3) ? 5 - type : type,
      .sine = sine,
      .orthogonalize = options.orthogonalize.value_or(options.norm == fft::Norm::ortho),
      .scale = scale_for(options.norm, inverse, length),
      .outer = 1,
      .lengths = {}};

  const Device device = x.buffer.device();
  if (is_empty) return allocate(x.dtype, request.shape, device);
  const Phase phase(sine ? "dst" : "dct");
  const Step step(device, [&] { return (sine ? "dst " : "dct ") + to_string(request.shape); });
  if (!holds_complex(x)) return contiguous(run_passes(pass, x, request));
  UntypedArray out = allocate(x.dtype, request.shape, device);
  for (const int part : {0, 1}) {
    assign(view_of_part(out, part), run_passes(pass, view_of_part(x, part), request));
  }
  return out;
}

}  // namespace

UntypedArray cosine(RealTransform transform, const Operand& x, const fft::DctOptions& options) {
  return run(transform, x.array, resolve(x.array.shape, options.n, options.axis), options);
}

UntypedArray cosine(RealTransform transform, const Operand& x, const fft::DctnOptions& options) {
  return run(transform, x.array, resolve(x.array.shape, options.shape, options.axes), options);
}

}  // namespace cusk::detail::spectral
