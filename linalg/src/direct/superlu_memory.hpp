#pragma once

// SuperLU ends the process if one of its work arrays cannot be allocated, and it computes their
// sizes in an int. So each size is checked here before SuperLU asks for it.

#include <cstddef>
#include <cstdint>

namespace cusk::detail::direct {

/// The most rows for which the work arrays' sizes fit in an int, with panels of one column.
inline constexpr std::int64_t most_rows_for_superlu = INT32_MAX / 36;

/// The two arguments that set how much SuperLU allocates.
struct SuperLuSizes {
  int panel_columns;
  int entries_of_a;  ///< SuperLU reserves a multiple of this for the factors.
};

/// For factors with about so many entries. Throws OutOfMemoryError if the host has no room.
SuperLuSizes plan_factorization(int rows, std::int64_t entries, std::size_t value_bytes);

/// Throws OutOfMemoryError if the host has no room for a solve's work vectors.
void require_room_to_solve(int rows, std::size_t value_bytes);

}  // namespace cusk::detail::direct
