#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include <cusk/linalg/options.hpp>

namespace cusk::linalg {

enum class Status {
  converged,              ///< x has passed the checks; see SolverOptions.
  iteration_limit,        ///< `maxiter` was reached first.
  stagnated,              ///< The residual no longer falls, often because of rounding.
  not_positive_definite,  ///< The method needs a Hermitian positive definite matrix.
  not_finite,             ///< A NaN or an infinity was given, or arose.
  cancelled,              ///< The callback returned false.
  breakdown,              ///< The method cannot take another step.
  inconsistent,           ///< A is singular, and b is not in its range.
  inaccurate,             ///< The residual is small, but x's error may not be.
  out_of_memory,          ///< Of an attempt: its set-up needs more memory than it may take.
};

/// The enumerator's name.
std::string to_string(Status status);
std::ostream& operator<<(std::ostream& out, Status status);

/// A method that the default solver tried, and gave up.
struct Attempt {
  Method method = Method::automatic;
  Precond precond = Precond::automatic;
  Status status = Status::breakdown;
  std::int64_t iterations = 0;
  std::optional<double> relative_residual{};  ///< Empty if it could not be set up.
  std::string reason{};
};

/// What a solve did.
struct Report {
  Status status = Status::iteration_limit;
  std::int64_t iterations = 0;

  /// |b - Ax| / |b| for the x returned, recomputed from A itself in twice the working precision.
  /// A function has only its own. Zero if b is.
  double relative_residual = 0;

  Method method = Method::automatic;     ///< The one that was used.
  Precond precond = Precond::automatic;  ///< Likewise.
  double setup_ms = 0;                   ///< Of the solver's construction or latest update.
  double solve_ms = 0;

  /// Why the solve did not converge, and what to try; empty if it did.
  std::string reason{};

  /// The guess's relative residual, and then each iteration's by the method's own recurrence.
  std::vector<double> history{};

  /// From CG, of the preconditioned matrix. It grows towards the true value as CG converges.
  std::optional<double> condition_estimate{};

  /// From least squares: |A^H r| / (|A| |r|), recomputed.
  std::optional<double> normal_residual{};

  /// One for each column of a two-dimensional b. Above are then the first failure, the most
  /// iterations with their history, and the largest of each other figure.
  std::vector<Report> columns{};

  /// Why the method and the preconditioner were chosen; empty if the options named both.
  std::string choice{};

  /// What the solver changed by itself, such as a multigrid cycle that it strengthened.
  std::vector<std::string> adjustments{};

  /// The other methods that this solve tried, in order. Those that improved x count in
  /// `iterations` and `history`.
  std::vector<Attempt> attempts{};

  /// From the direct method: A's device, or the host.
  std::optional<Device> factored_on{};

  /// About how far x is from the solution, as a share of x, in the field, material or block where
  /// that is largest. With a named method, only from multigrid or LU factors.
  std::optional<double> error_estimate{};

  /// x has converged, but rounding it to this precision leaves a residual above the default `rtol`.
  bool limited_by_precision = false;

  /// The hints, and the options that differ from their defaults, that no method or preconditioner
  /// of this solve has read, such as `sweeps` with `sgs`.
  std::vector<std::string> unused_options{};

  /// What a composed preconditioner consists of, such as "field.0: amg".
  std::vector<std::string> nested{};

  // The tolerances that held, whether given or by default.
  double rtol = 0;
  double atol = 0;

  bool converged() const { return status == Status::converged; }
};

/// A sentence on the outcome, then one on the choice, and on each attempt and adjustment.
std::string to_string(const Report& report);
std::string to_string(const Attempt& attempt);
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace cusk::linalg
