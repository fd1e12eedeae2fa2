#pragma once

// Here and not in the dense module, because Array's members and the sparse module take them.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/core/shape.hpp>
#include <cusk/core/slice.hpp>

namespace cusk {

/// NumPy's `axis` argument: `none` or `{}` for all axes, one axis, or several, as in `{0, 2}`.
class AxisSelection {
 public:
  constexpr AxisSelection(detail::None /*all*/ = {}) {}

  template <std::integral I>
  AxisSelection(I axis) : axes_(Axes(axis)) {}

  AxisSelection(std::initializer_list<std::int64_t> axes) {
    if (axes.size() > 0) axes_ = Axes(axes);
  }

  /// An empty container selects no axis.
  template <detail::IntegerRange Range>
  AxisSelection(const Range& axes) : axes_(Axes(axes)) {}

  /// The axes as given; std::nullopt stands for all.
  const std::optional<Axes>& axes() const { return axes_; }

 private:
  std::optional<Axes> axes_;
};

struct ReduceOptions {
  detail::ByName by_name{};
  AxisSelection axis{};
  bool keepdims = false;
};

struct NormOptions {
  detail::ByName by_name{};

  /// NumPy's `ord`. Without it, the square root of the sum of squares over the axes.
  std::optional<double> ord{};
  AxisSelection axis{};
  bool keepdims = false;
};

struct VarOptions {
  detail::ByName by_name{};
  AxisSelection axis{};
  double ddof = 0;  ///< The divisor is the number of elements less this.
  bool keepdims = false;
};

}  // namespace cusk
