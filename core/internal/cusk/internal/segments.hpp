#pragma once

#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// The segment that holds `position`, where offsets describe the segments as they do CSR's rows.
template <class Offsets>
CUSK_HOST_DEVICE int64_t segment_of(const Offsets& offsets, int64_t segments, int64_t position) {
  return lower_bound(offsets, 0, segments + 1, position + 1) - 1;
}

}  // namespace cusk::detail
