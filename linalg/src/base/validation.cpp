#include "base/validation.hpp"

#include <cmath>

#include <fmt/core.h>

namespace cusk::detail {

void require_not_negative(std::string_view name, double value) {
  if (value < 0 || !std::isfinite(value)) {
    throw ValueError(fmt::format("{} must be finite and not negative, but is {}", name, value));
  }
}

void require_within(std::string_view name, std::int64_t value, std::int64_t least,
                    std::int64_t most) {
  if (value < least || value > most) {
    throw ValueError(fmt::format("{} must be from {} to {}, but is {}", name, least, most, value));
  }
}

void refuse_pivot(std::string_view kind, std::int64_t row, std::string_view cause) {
  throw linalg::LinAlgError(fmt::format("{} cannot use the pivot of row {}: {}", kind, row, cause));
}

}  // namespace cusk::detail
