#pragma once

#include <utility>

#include <cusk/core/array.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/core/reduce_options.hpp>

namespace cusk {

/// For functions that work on all axes, or on the flattened array, unless an axis is given.
struct AxisOptions {
  detail::ByName by_name{};
  AxisSelection axis{};
};

}  // namespace cusk

// Adds the form `name(x, axis)` to a function `name(x, {.axis = axis})`.
#define CUSK_POSITIONAL_AXIS(name, Options)                            \
  template <ArrayLike X, detail::AxisArgument Axis = detail::AxisList> \
  auto name(X&& x, Axis axis, Options options = {}) {                  \
    options.axis = axis;                                               \
    return cusk::name(std::forward<X>(x), options);                    \
  }
