#pragma once

#include <complex>
#include <limits>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include <cusk/core.hpp>

namespace support {

using Scalars = testing::Types<float, double, std::complex<float>, std::complex<double>>;

template <class T>
inline constexpr double epsilon = std::numeric_limits<cusk::detail::Real<T>>::epsilon();

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" does not contain \"" << part << '"';
}

template <class Error, class Action>
testing::AssertionResult throws(const Action& action, std::string_view cause) {
  try {
    action();
  } catch (const Error& error) {
    return contains(error.what(), cause);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace support

/// Expects the statement to throw `Error` with `cause` in its message.
#define EXPECT_ERROR(Error, cause, ...) \
  EXPECT_TRUE(support::throws<Error>([&] { __VA_ARGS__; }, cause))
