#pragma once

#include "direct/ordering.hpp"

namespace cusk::detail::direct {

/// Ordering::entries, for the columns taken in this sequence. A symmetric ordering needs a
/// symmetric pattern. The time grows with A's entries, not with those of the factors.
std::int64_t count_entries(const Columns& a, const std::vector<int>& columns,
                           const Ordering& ordering);

}  // namespace cusk::detail::direct
