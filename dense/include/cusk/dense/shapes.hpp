#pragma once

// Rearranging elements. `reshape`, `transpose` and `broadcast_to` are in core.

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/axis_options.hpp>
#include <cusk/dense/expression.hpp>

namespace cusk {

/// For concatenate, stack and split.
struct JoinOptions {
  detail::ByName by_name{};
  AxisSelection axis = 0;
};

enum class PadMode : std::uint8_t {
  constant,
  edge,       ///< 1 1 | 1 2 3
  reflect,    ///< 3 2 | 1 2 3
  symmetric,  ///< 2 1 | 1 2 3
  wrap,       ///< 2 3 | 1 2 3
};

struct PadOptions {
  detail::ByName by_name{};
  PadMode mode = PadMode::constant;
  double constant_values = 0;
};

/// NumPy's `pad_width`: `1`, `{before, after}`, or a pair for each axis, `{{1, 1}, {0, 2}}`.
class PadWidth {
 public:
  using Pair = std::pair<std::int64_t, std::int64_t>;

  template <std::integral I>
  PadWidth(I width) : PadWidth(width, width) {}

  template <std::integral Before, std::integral After>
  PadWidth(Before before, After after)
      : pairs_{{detail::to_int64(before), detail::to_int64(after)}} {}

  PadWidth(std::initializer_list<Pair> pairs) : pairs_(pairs) {}
  PadWidth(std::vector<Pair> pairs) : pairs_(std::move(pairs)) {}

  const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  std::vector<Pair> pairs_;
};

namespace detail::dense {

using Arrays = std::vector<UntypedArray>;

UntypedArray moveaxis(const UntypedArray& a, const Axes& source, const Axes& destination);
UntypedArray swapaxes(const UntypedArray& a, std::int64_t first, std::int64_t second);
UntypedArray squeeze(const UntypedArray& a, const AxisSelection& axis);
UntypedArray expand_dims(const UntypedArray& a, const Axes& axes);
UntypedArray flip(const UntypedArray& a, const AxisSelection& axis);
UntypedArray diagonal(const UntypedArray& a, std::int64_t offset, std::int64_t first_axis,
                      std::int64_t second_axis);
Arrays split_evenly(const UntypedArray& a, std::int64_t sections, const AxisSelection& axis);
Arrays split_at(const UntypedArray& a, const std::vector<std::int64_t>& cuts,
                const AxisSelection& axis);

UntypedArray concatenate(Arrays arrays, const AxisSelection& axis);
UntypedArray stack(Arrays arrays, const AxisSelection& axis);
UntypedArray tile(const UntypedArray& a, const Shape& repetitions);
UntypedArray repeat(const UntypedArray& a, const Term& repeats, const AxisSelection& axis);
UntypedArray roll(const UntypedArray& a, const Shape& shifts, const AxisSelection& axis);
UntypedArray pad(const UntypedArray& a, const PadWidth& width, const PadOptions& options);

template <class Range>
Arrays untyped_all(const Range& arrays) {
  Arrays untyped;
  untyped.reserve(arrays.size());
  for (const auto& array : arrays) untyped.push_back(array.untyped());
  return untyped;
}

template <class Typed>
std::vector<Typed> typed_all(const Arrays& arrays) {
  return std::vector<Typed>(arrays.begin(), arrays.end());
}

}  // namespace detail::dense

// Views, which share the elements.

template <ArrayLike A>
auto moveaxis(A&& a, const Axes& source, const Axes& destination) {
  using namespace detail::dense;
  return ViewOf<A>(detail::dense::moveaxis(array_of(std::forward<A>(a)), source, destination));
}

template <ArrayLike A>
auto swapaxes(A&& a, std::int64_t first, std::int64_t second) {
  using namespace detail::dense;
  return ViewOf<A>(detail::dense::swapaxes(array_of(std::forward<A>(a)), first, second));
}

template <ArrayLike A>
auto squeeze(A&& a, const AxisOptions& options = {}) {
  using namespace detail::dense;
  return ViewOf<A>(detail::dense::squeeze(array_of(std::forward<A>(a)), options.axis));
}
CUSK_POSITIONAL_AXIS(squeeze, AxisOptions)

template <ArrayLike A>
auto expand_dims(A&& a, const Axes& axes) {
  using namespace detail::dense;
  return ViewOf<A>(detail::dense::expand_dims(array_of(std::forward<A>(a)), axes));
}

template <ArrayLike A>
auto flip(A&& a, const AxisOptions& options = {}) {
  using namespace detail::dense;
  return ViewOf<A>(detail::dense::flip(array_of(std::forward<A>(a)), options.axis));
}
CUSK_POSITIONAL_AXIS(flip, AxisOptions)

/// The diagonal becomes the last axis. Unlike NumPy's, the view can be written.
template <ArrayLike A>
auto diagonal(A&& a, std::int64_t offset = 0, std::int64_t axis1 = 0, std::int64_t axis2 = 1) {
  using namespace detail::dense;
  return ViewOf<A>(detail::dense::diagonal(array_of(std::forward<A>(a)), offset, axis1, axis2));
}

/// Into equal sections, or at a list of positions.
template <ArrayLike A, std::integral I>
auto split(A&& a, I sections, const JoinOptions& options = {}) {
  using namespace detail::dense;
  return typed_all<ViewOf<A>>(
      split_evenly(array_of(std::forward<A>(a)), detail::to_int64(sections), options.axis));
}
template <ArrayLike A>
auto split(A&& a, const std::vector<std::int64_t>& cuts, const JoinOptions& options = {}) {
  using namespace detail::dense;
  return typed_all<ViewOf<A>>(split_at(array_of(std::forward<A>(a)), cuts, options.axis));
}
template <ArrayLike A, class Cuts = std::vector<std::int64_t>, std::integral Axis>
auto split(A&& a, const Cuts& cuts, Axis axis) {
  return cusk::split(std::forward<A>(a), cuts, JoinOptions{.axis = axis});
}

/// One-dimensional and contiguous: a view of a contiguous array, and otherwise a copy.
template <ArrayLike A>
auto ravel(A&& a) {
  return cusk::ascontiguousarray(std::forward<A>(a)).reshape(-1);
}

// Copies.

template <ArrayLike A>
auto flatten(A&& a) {
  using namespace detail::dense;
  return CopyOf<A>(evaluate(term_of(std::forward<A>(a)))).reshape(-1);
}

// `name({a, b})` or a std::vector, of one element type. Name the type to pass expressions:
// `concatenate<double>({a, 2 * a})`.
#define CUSK_JOIN(name, Pieces)                                                 \
  template <class T>                                                            \
  auto name(const Pieces<Array<T>>& arrays, const JoinOptions& options = {}) {  \
    return Array<std::remove_const_t<T>>(                                       \
        detail::dense::name(detail::dense::untyped_all(arrays), options.axis)); \
  }                                                                             \
  template <class T, detail::AxisArgument Axis>                                 \
  auto name(const Pieces<Array<T>>& arrays, Axis axis) {                        \
    return cusk::name(arrays, JoinOptions{.axis = axis});                       \
  }

/// Along an existing axis; with `none`, end to end after flattening.
CUSK_JOIN(concatenate, std::initializer_list)
CUSK_JOIN(concatenate, std::vector)

/// Along a new axis.
CUSK_JOIN(stack, std::initializer_list)
CUSK_JOIN(stack, std::vector)

#undef CUSK_JOIN

template <ArrayLike A>
auto tile(A&& a, const Shape& repetitions) {
  using namespace detail::dense;
  return CopyOf<A>(detail::dense::tile(array_of(std::forward<A>(a)), repetitions));
}

/// `repeats` is one count, or an array with a count for each element, which makes this wait.
template <ArrayLike A, Operand Repeats>
auto repeat(A&& a, Repeats&& repeats, const AxisOptions& options = {}) {
  using namespace detail::dense;
  static_assert(is_integer(dtype<Repeats>), "counts are integers");
  return CopyOf<A>(detail::dense::repeat(array_of(std::forward<A>(a)),
                                         term_of(std::forward<Repeats>(repeats)), options.axis));
}
template <ArrayLike A, Operand Repeats, detail::AxisArgument Axis>
auto repeat(A&& a, Repeats&& repeats, Axis axis) {
  return cusk::repeat(std::forward<A>(a), std::forward<Repeats>(repeats), {.axis = axis});
}

template <ArrayLike A>
auto roll(A&& a, const Shape& shift, const AxisOptions& options = {}) {
  using namespace detail::dense;
  return CopyOf<A>(detail::dense::roll(array_of(std::forward<A>(a)), shift, options.axis));
}
template <ArrayLike A, detail::AxisArgument Axis = detail::AxisList>
auto roll(A&& a, const Shape& shift, Axis axis) {
  return cusk::roll(std::forward<A>(a), shift, AxisOptions{.axis = axis});
}

template <ArrayLike A>
auto pad(A&& a, const PadWidth& width, const PadOptions& options = {}) {
  using namespace detail::dense;
  return CopyOf<A>(detail::dense::pad(array_of(std::forward<A>(a)), width, options));
}
template <ArrayLike A, std::same_as<PadMode> Mode>
auto pad(A&& a, const PadWidth& width, Mode mode) {
  return cusk::pad(std::forward<A>(a), width, PadOptions{.mode = mode});
}

}  // namespace cusk
