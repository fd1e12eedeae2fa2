#pragma once

// Exceptions in a form that can travel between ranks.

#include <array>
#include <cstdint>
#include <exception>
#include <functional>

namespace cusk::detail::mpi {

/// Of a fixed size, so that a lack of memory can be told too.
struct Cause {
  int kind = -1;
  std::array<char, 4096> message{};

  bool exists() const { return kind >= 0; }

  /// Whether its type is none of cusk's.
  bool is_foreign() const;

  /// Not negative, and equal for equal causes.
  std::int64_t fingerprint() const;

  [[noreturn]] void throw_from(int rank) const;
};

/// Null if it returns.
std::exception_ptr failure_of(const std::function<void()>& work) noexcept;

/// None for a rank that has not failed, or only because another has.
Cause cause_of(const std::exception_ptr& failure) noexcept;

}  // namespace cusk::detail::mpi
