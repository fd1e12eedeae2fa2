#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>

#include <cusk/core/shape.hpp>

namespace cusk {

namespace detail {

struct None {};
struct Ellipsis {};

/// A slice's start, stop or step: an integer of any type, or `none`.
struct SliceBound {
  constexpr SliceBound(None /*omitted*/ = {}) {}
  template <std::integral I>
  constexpr SliceBound(I given) : value(to_int64(given)) {}
  std::optional<std::int64_t> value;
};

}  // namespace detail

/// An omitted part of a slice.
inline constexpr detail::None none{};

/// In an index, adds an axis of length one.
inline constexpr detail::None newaxis{};

/// In an index, stands for all the axes not named.
inline constexpr detail::Ellipsis ellipsis{};

struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::optional<std::int64_t> step{};
};

/// Python's `slice`: `slice()` is `:`, `slice(n)` is `:n`, and `slice(none, none, -1)` is `::-1`.
constexpr Slice slice(detail::SliceBound stop = {}) { return {.stop = stop.value}; }

constexpr Slice slice(detail::SliceBound start, detail::SliceBound stop,
                      detail::SliceBound step = {}) {
  return {start.value, stop.value, step.value};
}

namespace detail {

using Subscript = std::variant<std::int64_t, Slice, None, Ellipsis>;

// bool is left out: NumPy reads it as a mask, not as 0 or 1.
template <class S>
concept IsSubscript = (std::integral<S> && !std::same_as<S, bool>) || std::same_as<S, Slice> ||
                      std::same_as<S, None> || std::same_as<S, Ellipsis>;

template <IsSubscript S>
constexpr Subscript to_subscript(S subscript) {
  if constexpr (std::integral<S>) {
    return to_int64(subscript);
  } else {
    return subscript;
  }
}

}  // namespace detail
}  // namespace cusk
