#pragma once

// Searches of contiguous index arrays. Each returns the first position that it finds, and waits.

#include <cstdint>
#include <optional>

#include <cusk/internal/csr_inspect.hpp>

namespace cusk::detail::csr {

/// Where a column is not above the one before it in its row.
std::optional<std::int64_t> find_unsorted_column(const Pattern& a);

/// Of the entry that a search has found, if any.
std::optional<Coordinates> coordinates_of(const Pattern& a, std::optional<std::int64_t> position);

}  // namespace cusk::detail::csr
