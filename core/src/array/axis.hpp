#pragma once

#include <cstdint>

namespace cusk::detail {

/// Resolves a negative axis. Throws IndexError if there is no such axis.
int normalize_axis(std::int64_t axis, int ndim);

}  // namespace cusk::detail
