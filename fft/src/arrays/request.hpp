#pragma once

// SciPy's rules for `n`, `shape`, `axes` and `norm`.

#include <cstdint>
#include <optional>

#include <cusk/fft/options.hpp>

namespace cusk::detail::spectral {

struct Request {
  Shape shape;  ///< The signal's, with its batch axes.
  Axes axes;    ///< Distinct and not negative, in the caller's order.
};

/// The axes as a Request has them; all by default.
Axes resolve_axes(const AxisSelection& axes, int ndim);

/// With `from_half`, the input holds n / 2 + 1 frequencies along the last of the axes.
Request resolve(const Shape& input, std::optional<std::int64_t> n, int axis,
                bool from_half = false);
Request resolve(const Shape& input, const Shape& shape, const AxisSelection& axes,
                bool from_half = false);

/// The shape of a real signal's spectrum.
Shape halved(const Request& request);

/// The factor for a transform of `length` points in all.
double scale_for(fft::Norm norm, bool inverse, double length);

bool contains(const Axes& axes, std::int64_t axis);

}  // namespace cusk::detail::spectral
