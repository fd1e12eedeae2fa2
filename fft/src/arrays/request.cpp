#include "arrays/request.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/shapes.hpp>

namespace cusk::detail::spectral {
namespace {

std::int64_t default_length(const Shape& input, int axis, bool from_half, std::string_view option) {
  const std::int64_t length = from_half ? 2 * (input[axis] - 1) : input[axis];
  if (length < 1) {
    throw ValueError(fmt::format("axis {} of shape {} gives a transform a length below one: set {}",
                                 axis, to_string(input), option));
  }
  return length;
}

Axes last_axes(const Shape& shape, int ndim) {
  if (shape.size() > ndim) {
    throw ShapeError(
        fmt::format("shape {} has more axes than the input's {}", to_string(shape), ndim));
  }
  return part(other_axes({}, ndim), ndim - shape.size(), ndim);
}

}  // namespace

bool contains(const Axes& axes, std::int64_t axis) { return std::ranges::count(axes, axis) > 0; }

Axes resolve_axes(const AxisSelection& axes, int ndim) {
  if (!axes.axes()) return other_axes({}, ndim);
  Axes resolved;
  for (const std::int64_t given : *axes.axes()) {
    if (given < -ndim || given >= ndim) {
      throw IndexError(fmt::format("axes {} has {}, which is out of range for {} dimensions",
                                   to_string(*axes.axes()), given, ndim));
    }
    const int axis = normalize_axis(given, ndim);
    if (contains(resolved, axis)) {
      throw ValueError(fmt::format("axes {} repeats axis {}", to_string(*axes.axes()), axis));
    }
    resolved.push_back(axis);
  }
  return resolved;
}

Request resolve(const Shape& input, std::optional<std::int64_t> n, int axis, bool from_half) {
  axis = normalize_axis(axis, input.size());
  if (n && *n < 1) throw ValueError(fmt::format("n is {}, but must be one or more", *n));
  Request request{input, Axes(axis)};
  request.shape[axis] = n ? *n : default_length(input, axis, from_half, "n");
  return request;
}

Request resolve(const Shape& input, const Shape& shape, const AxisSelection& axes, bool from_half) {
  const int ndim = input.size();
  Request request{input,
                  axes.axes() || shape.empty() ? resolve_axes(axes, ndim) : last_axes(shape, ndim)};
  const int count = request.axes.size();
  if (!shape.empty() && shape.size() != count) {
    throw ShapeError(fmt::format("shape {} and axes {} differ in length", to_string(shape),
                                 to_string(request.axes)));
  }
  for (int i = 0; i < count; ++i) {
    const int axis = static_cast<int>(request.axes[i]);
    if (shape.empty() || shape[i] == -1) {
      request.shape[axis] = default_length(input, axis, from_half && i == count - 1, "shape");
    } else if (shape[i] < 1) {
      throw ValueError(fmt::format("shape {} has a length below one", to_string(shape)));
    } else {
      request.shape[axis] = shape[i];
    }
  }
  return request;
}

Shape halved(const Request& request) {
  if (request.axes.empty()) throw ValueError("axes is empty, but a real transform needs an axis");
  Shape shape = request.shape;
  std::int64_t& length = shape[static_cast<int>(request.axes[-1])];
  length = length / 2 + 1;
  return shape;
}

double scale_for(fft::Norm norm, bool inverse, double length) {
  switch (norm) {
    case fft::Norm::backward: return inverse ? 1 / length : 1;
    case fft::Norm::ortho: return 1 / std::sqrt(length);
    case fft::Norm::forward: return inverse ? 1 : 1 / length;
  }
  throw ValueError("norm must be backward, ortho or forward");
}

}  // namespace cusk::detail::spectral
