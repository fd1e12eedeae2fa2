#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <iterator>
#include <string>
#include <type_traits>

namespace cusk {

inline constexpr int max_ndim = 8;

namespace detail {

[[noreturn]] void throw_too_large(std::uint64_t value);

template <std::integral I>
constexpr std::int64_t to_int64(I value) {
  if constexpr (std::is_unsigned_v<I> && sizeof(I) == 8) {
    if (value > INT64_MAX) throw_too_large(value);
  }
  return static_cast<std::int64_t>(value);
}

// char is left out, so that a string is not taken for a shape.
template <class Range,
          class Item = std::remove_cvref_t<decltype(*std::begin(std::declval<Range&>()))>>
concept IntegerRange = std::integral<Item> && !std::same_as<Item, char>;

}  // namespace detail

/// One integer per axis, for up to max_ndim axes. Made from integers of any types, `{n, 3}`, or
/// from a container of them.
class Shape {
 public:
  constexpr Shape() = default;

  template <std::integral First, std::integral... Rest>
  Shape(First first, Rest... rest) {
    push_back(detail::to_int64(first));
    (push_back(detail::to_int64(rest)), ...);
  }

  template <detail::IntegerRange Range>
  Shape(const Range& values) {
    for (const auto value : values) push_back(detail::to_int64(value));
  }

  /// The number of axes.
  int size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// A negative axis counts from the end. Throws IndexError if there is no such axis.
  std::int64_t operator[](int axis) const { return values_[position(axis)]; }
  std::int64_t& operator[](int axis) { return values_[position(axis)]; }

  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + size_; }

  /// Throws ShapeError past max_ndim.
  void push_back(std::int64_t value);

  friend bool operator==(const Shape&, const Shape&) = default;

  /// As Python prints a tuple: "(2, 3)", "(5,)".
  friend std::string to_string(const Shape& shape);
  friend std::ostream& operator<<(std::ostream& out, const Shape& shape);

 private:
  int position(int axis) const;
  std::array<std::int64_t, max_ndim> values_{};
  int size_ = 0;
};

/// Steps between neighbours along each axis, in elements.
using Strides = Shape;

/// A list of axis numbers.
using Axes = Shape;

}  // namespace cusk
