#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include <gtest/gtest.h>

#include <cusk/core.hpp>

namespace release {

/// Whether an array or an expression holds these values, in row-major order.
template <cusk::ArrayLike A>
testing::AssertionResult holds(A&& given, const std::vector<std::complex<double>>& expected,
                               double tolerance = 1e-12) {
  const auto array = std::forward<A>(given).eval();
  const auto values = array.to_vector();
  bool same = values.size() == expected.size();
  for (std::size_t i = 0; same && i < values.size(); ++i) {
    using Value = typename decltype(array)::value_type;
    using Wide = std::conditional_t<std::is_convertible_v<Value, double>, double, Value>;
    same = std::abs(std::complex<double>(static_cast<Wide>(values[i])) - expected[i]) <= tolerance;
  }
  return same ? testing::AssertionSuccess() : testing::AssertionFailure() << "it holds " << array;
}

}  // namespace release
