#pragma once

#include <cstdint>

namespace cusk::detail {

enum class Stop : std::int32_t { none, target_reached, not_positive_definite, not_finite };

/// An iteration's progress. It lives on the device, and masks all updates once `running` is zero,
/// so the result does not depend on how often the host looks.
struct Iteration {
  int running;  ///< First, for Loop.
  Stop stop;
  std::int64_t count;
  std::int64_t pause_at;
  double residual_squared;  ///< By the recurrence.
  double target_squared;
};

}  // namespace cusk::detail
