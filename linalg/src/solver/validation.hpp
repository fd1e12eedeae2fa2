#pragma once

// These throw ValueError, which names the option.

#include <cmath>
#include <cstdint>
#include <string_view>

#include <fmt/core.h>

#include <cusk/linalg/options.hpp>

namespace cusk::detail {

inline void require_not_negative(std::string_view name, double value) {
  if (value < 0 || !std::isfinite(value)) {
    throw ValueError(fmt::format("{} must be finite and not negative, but is {}", name, value));
  }
}

inline void require_within(std::string_view name, std::int64_t value, std::int64_t least,
                           std::int64_t most) {
  if (value < least || value > most) {
    throw ValueError(fmt::format("{} must be from {} to {}, but is {}", name, least, most, value));
  }
}

inline void validate(const linalg::SolveOptions& options) {
  require_not_negative("rtol", options.rtol.value_or(0));
  require_not_negative("atol", options.atol.value_or(0));
  if (options.maxiter.value_or(0) < 0) {
    throw ValueError(fmt::format("maxiter must not be negative, but is {}", *options.maxiter));
  }
}

/// Each option by itself, whatever the others are.
void validate_ranges(const linalg::SolverOptions& options);

}  // namespace cusk::detail
