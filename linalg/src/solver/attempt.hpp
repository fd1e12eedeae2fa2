#pragma once

#include <cusk/linalg/report.hpp>

#include "solver/limits.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

struct Outcome {
  linalg::Report report;
  AttemptKind kind;
  Strength strength;

  /// How the preconditioner has failed, if the set-up can recover from that.
  std::optional<Failure> failure{};

  bool has_bad_input = false;  ///< No method could start.
  bool is_at_floor = false;    ///< Rounding, or b's part in the null space, would stop any method.
  bool was_slow = false;       ///< It reached the stall limit.
};

struct AttemptRules {
  Limits limits;
  int64_t stall_limit;         ///< So many steps must halve the residual.
  int64_t earlier_iterations;  ///< Of this solve, for the message at the limit.
  bool is_current;             ///< The set-up is known to be that of A's present values.
};

/// Improves x with the method and preconditioner that are set up, until its true residual and its
/// error meet the tolerance, or says why it cannot. b and x do not overlap. Returns nothing if A
/// has changed since the last update; the set-up is then new.
///
/// The method is only trusted to propose a correction. Each proposal is checked against A itself,
/// and if it falls short, the method starts again from the true residual.
std::optional<Outcome> run_attempt(Setup& setup, const Vector& b, const Vector& x,
                                   const AttemptRules& rules);

}  // namespace cusk::detail
