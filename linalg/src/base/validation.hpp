#pragma once

// Checks of options and pivots, whose errors name what is wrong.

#include <cstdint>
#include <string_view>

#include <cusk/linalg/error.hpp>

namespace cusk::detail {

/// These throw ValueError.
void require_not_negative(std::string_view name, double value);
void require_within(std::string_view name, std::int64_t value, std::int64_t least,
                    std::int64_t most);

/// Throws LinAlgError: "KIND cannot use the pivot of row ROW: CAUSE".
[[noreturn]] void refuse_pivot(std::string_view kind, std::int64_t row, std::string_view cause);

}  // namespace cusk::detail
