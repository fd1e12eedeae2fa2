#pragma once

// Each check returns the value, or throws a ValueError that names the parameter.

#include <cstdint>
#include <optional>
#include <string_view>

#include <cusk/core/dtype.hpp>
#include <cusk/random/options.hpp>

namespace cusk::detail::draws {

double finite(std::string_view name, std::optional<double> value);
double not_negative(std::string_view name, std::optional<double> value);
double positive(std::string_view name, std::optional<double> value);
double from_zero_to(double most, std::string_view name, std::optional<double> value);

/// The bounds must be in order, and they and their distance must fit `dtype`.
void require_interval(const random::UniformOptions& options, DType dtype);

/// Both modulo 2^64.
struct IntegerInterval {
  std::uint64_t low;
  std::uint64_t count;
};
IntegerInterval interval_of(const random::IntegersOptions& options, DType dtype);

}  // namespace cusk::detail::draws
