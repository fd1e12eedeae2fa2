#include "distributions/parameters.hpp"

#include <cfloat>
#include <cmath>

#include <fmt/core.h>

namespace cusk::detail::draws {
namespace {

void require(bool holds, std::string_view name, double value, std::string_view rule) {
  if (!holds) throw ValueError(fmt::format("{} is {}, but must be {}", name, value, rule));
}

__int128_t value_of(AnyInteger integer) {
  return static_cast<__int128_t>(integer.bits) - (integer.negative ? __int128_t{1} << 64 : 0);
}

}  // namespace

double finite(std::string_view name, std::optional<double> value) {
  if (!value) throw ValueError(fmt::format("{} has no default, and must be given", name));
  require(std::isfinite(*value), name, *value, "finite");
  return *value;
}

double not_negative(std::string_view name, std::optional<double> value) {
  const double given = finite(name, value);
  require(given >= 0, name, given, "zero or more");
  return given;
}

double positive(std::string_view name, std::optional<double> value) {
  const double given = finite(name, value);
  require(given > 0, name, given, "above zero");
  return given;
}

double from_zero_to(double most, std::string_view name, std::optional<double> value) {
  const double given = not_negative(name, value);
  if (given > most) require(false, name, given, fmt::format("at most {:g}", most));
  return given;
}

void require_interval(const random::UniformOptions& options, DType dtype) {
  const double low = finite("low", options.low);
  const double high = finite("high", options.high);
  if (low > high) throw ValueError(fmt::format("low is {}, above high, which is {}", low, high));
  const auto fits = [&]<class T>(T most) {
    return -low <= most && high <= most && static_cast<T>(high) - static_cast<T>(low) <= most;
  };
  if (!(dtype.bytes == 4 ? fits(FLT_MAX) : fits(DBL_MAX))) {
    throw OverflowError(
        fmt::format("the range from low {} to high {} does not fit {}", low, high, name_of(dtype)));
  }
}

IntegerInterval interval_of(const random::IntegersOptions& options, DType dtype) {
  if (!options.high) throw ValueError("high has no default, and must be given");
  const __int128_t low = value_of(options.low);
  const __int128_t high = value_of(*options.high);
  const __int128_t end = high + (options.endpoint ? 1 : 0);
  if (low >= end) {
    throw ValueError(fmt::format("low is {} and high is {}, which leaves no integer", low, high));
  }
  const __int128_t values = __int128_t{1}
                            << (dtype.kind == DType::Kind::boolean ? 1 : 8 * dtype.bytes);
  const __int128_t least = dtype.kind == DType::Kind::signed_integer ? -values / 2 : 0;
  if (low < least || end > least + values) {
    throw OverflowError(fmt::format("{} is {}, out of range for {}", low < least ? "low" : "high",
                                    low < least ? low : high, name_of(dtype)));
  }
  return {options.low.bits, static_cast<std::uint64_t>(end - low)};
}

}  // namespace cusk::detail::draws
