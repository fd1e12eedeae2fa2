#pragma once

// Random problems whose answers are known in higher precision. The tests run a few small ones, and
// bench/accuracy.cpp many of all sizes.

#include <cstdint>
#include <string>

namespace accuracy {

/// The most that a converged answer may be off, in any block or material.
inline constexpr double largest_error = 1e-2;

/// A problem that the reference gets this close in the same scalar type must converge.
inline constexpr double error_of_solvable = 1e-3;

/// What the defaults made of one problem.
struct Trial {
  std::string description;  ///< The problem, and cusk's report.
  bool converged;
  double error;            ///< Of cusk's answer, in its worst block or material.
  double reference_error;  ///< The same for the reference's answer in the same scalar type.

  bool has_defaults = true;  ///< If not, factors were denied or a preconditioner was named.

  bool is_wrong() const { return converged && !(error <= largest_error); }
  bool is_missed() const { return !converged && reference_error <= error_of_solvable; }
};

/// The seed decides the problem, its scalar type and its size, which is from 100 to `most_rows`.
/// cusk solves it on the current device.
Trial try_linear_system(std::uint64_t seed, std::int64_t most_rows);
Trial try_least_squares(std::uint64_t seed, std::int64_t most_rows);
Trial try_eigenvalues(std::uint64_t seed, std::int64_t most_rows);

}  // namespace accuracy
