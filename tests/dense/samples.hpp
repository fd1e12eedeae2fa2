#pragma once

// Arrays of any type and layout, beside the reference's copies of them.

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include <reference/dense.hpp>

#include <cusk/dense.hpp>

#include "support/checks.hpp"

namespace support {

using cusk::detail::DType;
using cusk::detail::UntypedArray;
using reference::Dense;
using reference::Integers;
using reference::Number;
using reference::Numbers;

/// NumPy's one-letter codes of all element types.
inline constexpr std::string_view type_codes = "?bhilBHILefdFD";

DType dtype_with(char code);
reference::ElementType element_type(DType dtype);

enum class Layout : std::uint8_t { contiguous, odd_offset, reversed, transposed, gapped };
inline constexpr std::array layouts{Layout::contiguous, Layout::odd_offset, Layout::reversed,
                                    Layout::transposed, Layout::gapped};

UntypedArray upload(const Dense& values, DType dtype, Layout layout = Layout::contiguous);
Dense download(const UntypedArray& array);

/// Seeded. Small enough for products to be exact in float, and with zeros and repeats.
Dense random_values(const Integers& shape, DType dtype);

/// Rounds or wraps each value.
Dense converted(Dense values, DType dtype);

/// The shape and the values, once rounded to the array's type, within `ulps` of their magnitude or
/// of `scale`, whichever is larger. A NaN matches a NaN.
testing::AssertionResult matches(const UntypedArray& actual, const Dense& expected, double ulps = 0,
                                 double scale = 0);

/// Also that the static element type is the one that the library made.
template <cusk::ArrayLike A>
testing::AssertionResult matches(A&& actual, const Dense& expected, double ulps = 0,
                                 double scale = 0) {
  using T = typename std::remove_cvref_t<A>::value_type;
  const UntypedArray array = std::forward<A>(actual).eval().untyped();
  if (array.dtype != cusk::detail::dtype_of<T>()) return testing::AssertionFailure() << "its type";
  return matches(array, expected, ulps, scale);
}

template <class T>
struct Sample {
  explicit Sample(const Integers& shape, Layout layout = Layout::reversed)
      : values(random_values(shape, cusk::detail::dtype_of<T>())),
        array(upload(values, cusk::detail::dtype_of<T>(), layout)) {}

  Dense values;
  cusk::Array<T> array;
};

inline Dense line(const Numbers& values) { return {{std::ssize(values)}, values}; }
inline Dense scalar(Number value) { return {{}, {value}}; }

}  // namespace support

#define EXPECT_MATCH(...) EXPECT_TRUE(support::matches(__VA_ARGS__))
