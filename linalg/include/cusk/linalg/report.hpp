#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

#include <cusk/linalg/options.hpp>

namespace cusk::linalg {

enum class Status {
  converged,              ///< The recomputed residual meets the tolerance.
  iteration_limit,        ///< `maxiter` was reached first.
  stagnated,              ///< Rounding keeps the residual above the tolerance.
  not_positive_definite,  ///< The method needs a Hermitian positive definite matrix.
  not_finite,             ///< A NaN or an infinity was given, or arose.
  cancelled,              ///< The callback returned false.
};

/// The enumerator's name.
std::string to_string(Status status);
std::ostream& operator<<(std::ostream& out, Status status);

/// What a solve did.
struct Report {
  Status status = Status::iteration_limit;
  std::int64_t iterations = 0;

  /// |b - Ax| / |b| for the x returned, recomputed from A itself in twice the working precision.
  /// Zero if b is.
  double relative_residual = 0;

  Method method = Method::automatic;     ///< The one that was used.
  Precond precond = Precond::automatic;  ///< Likewise.
  double setup_ms = 0;                   ///< Of the solver's construction or latest update.
  double solve_ms = 0;

  /// Why the solve did not converge; empty if it did.
  std::string reason{};

  bool converged() const { return status == Status::converged; }
};

/// One sentence.
std::string to_string(const Report& report);
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace cusk::linalg
