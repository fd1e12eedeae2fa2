#include "solver/driver.hpp"

#include "solver/fallback_chain.hpp"
#include "solver/least_squares.hpp"

namespace cusk::detail {
namespace {

// Sets up, iterates and checks; then recovers, or takes the policy's next attempt.
linalg::Report drive(Setup& setup, const Vector& b, const Vector& x, const Limits& limits,
                     bool is_current) {
  FallbackChain chain(setup, x);
  std::optional<linalg::Report> before_recovery;
  for (AttemptRules rules{limits, 0, 0, is_current};; rules.is_current = true) {
    rules.stall_limit = chain.begin_attempt();
    std::optional<Outcome> outcome = run_attempt(setup, b, x, rules);
    // Those iterations went to a matrix that is no longer A, and do not count.
    if (!outcome) continue;
    linalg::Report& report = outcome->report;
    rules.limits.spend(report.iterations);
    rules.earlier_iterations += report.iterations;
    if (!outcome->failure) setup.conclude(report);
    if (before_recovery) prepend(*std::exchange(before_recovery, std::nullopt), report);
    if (outcome->failure) {
      before_recovery = std::move(report);
      setup.recover(*outcome->failure);
    } else if (!chain.moves_on(*std::move(outcome), rules.limits.is_spent())) {
      return chain.take_report();
    }
  }
}

linalg::Report fit(Setup& setup, const Vector& b, const Vector& x, const Limits& limits) {
  // The convergence test uses a copy of A's adjoint, which must have A's present values.
  const bool is_sparse = setup.a().as_sparse() != nullptr;
  if (is_sparse) setup.catch_up();
  if (setup.options().method != linalg::Method::least_squares &&
      !setup.prepare().inverse_column_norms) {
    return drive(setup, b, x, limits, is_sparse);
  }
  // No iteration is needed to find bad input, or a b of zero.
  AttemptRules only_check{{limits.rtol, 0, 0, limits.has_own_rtol, true}, INT64_MAX, 0, is_sparse};
  std::optional<Outcome> start;
  for (; !start; only_check.is_current = true) start = run_attempt(setup, b, x, only_check);
  return start->has_bad_input ? start->report : solve_least_squares(setup, b, x, limits);
}

}  // namespace

linalg::Report solve_system(Setup& setup, const Vector& b, const Vector& x, const Limits& limits) {
  setup.begin_solve();
  linalg::Report report = is_least_squares(setup.options().method)
                              ? fit(setup, b, x, limits)
                              : drive(setup, b, x, limits, false);
  report.unused_options = setup.unused_options(report);
  report.rtol = limits.rtol;
  report.atol = limits.atol;
  return report;
}

}  // namespace cusk::detail
