#pragma once

#include <cstddef>
#include <string_view>

#include <fmt/core.h>

#include <cusk/core/error.hpp>

namespace cusk::detail::direct {

/// The most bytes for a matrix's factors, and the option that sets them.
struct MemoryLimit {
  std::size_t bytes;
  std::string_view option;

  /// Throws OutOfMemoryError if `needed` is past the limit.
  void require(std::size_t needed, bool is_lower_bound = false) const {
    if (needed <= bytes) return;
    throw OutOfMemoryError(
        fmt::format("the LU factors need {}{} bytes, more than the limit of {} bytes; raise {}",
                    is_lower_bound ? "at least " : "", needed, bytes, option));
  }
};

/// The solvers' and eigensolvers' name for it.
inline constexpr std::string_view solver_limit_option = "direct_memory_limit";

}  // namespace cusk::detail::direct
