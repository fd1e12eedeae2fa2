#include "solver/fallback_chain.hpp"

#include <algorithm>

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Report;
using linalg::Status;

// While there is another attempt to turn to, so many steps must halve the residual.
constexpr int64_t stall_limit_before_fallback = 500;

// The factors of a singular matrix can gain a little at the price of a huge x.
constexpr double least_gain_of_factors = 1e-3;

}  // namespace

void prepend(const Report& earlier, Report& report) {
  report.iterations += earlier.iterations;
  report.history.erase(report.history.begin());
  report.history.insert(report.history.begin(), earlier.history.begin(), earlier.history.end());
  report.adjustments.insert(report.adjustments.begin(), earlier.adjustments.begin(),
                            earlier.adjustments.end());
}

int64_t FallbackChain::begin_attempt() {
  const bool is_automatic = setup_.options().method == Method::automatic;
  guess_.reset();
  if (!is_automatic) return INT64_MAX;
  const Choice& choice = setup_.prepare().choice;
  if (is_coupled(choice.precond) && !start_) start_ = x_.copy();
  if (choice.method == Method::direct) guess_ = x_.copy();
  // A failed run may have blown up a nearly null mode, beyond what refinement can take back.
  if (guess_ && start_) x_.assign(*start_);
  return is_last_ ? INT64_MAX : stall_limit_before_fallback;
}

bool FallbackChain::moves_on(Outcome outcome, bool is_out_of_iterations) {
  record(std::move(outcome), is_out_of_iterations);
  if (is_over_ || is_last_) return false;
  if (set_up_next()) return true;
  // Where no factors could be had, a method that was only slow is the best there is.
  is_last_ = true;
  return slow_ && !has_used_factors_ && setup_.move_to(*slow_);
}

void FallbackChain::record(Outcome outcome, bool is_out_of_iterations) {
  const AttemptKind kind =
      outcome.kind == AttemptKind::small_direct ? AttemptKind::direct : outcome.kind;
  Report& report = outcome.report;
  take_refusals();
  tried_.insert(kind);
  attempts_.push_back({report.method, report.precond, report.status, report.iterations,
                       report.relative_residual, report.reason});
  is_over_ = report.converged() || report.status == Status::cancelled || is_out_of_iterations ||
             outcome.has_bad_input || outcome.is_at_floor;
  has_used_factors_ = has_used_factors_ || kind == AttemptKind::direct;
  const double to_beat = std::min(least_gain_of_factors * report.history.front(),
                                  start_ && latest_ ? latest_->relative_residual : INFINITY);
  const bool is_discarded = guess_ && !is_over_ && !(report.relative_residual <= to_beat);
  if (!is_discarded || !latest_) latest_place_ = std::ssize(attempts_) - 1;
  if (is_discarded) {
    x_.assign(*guess_);
    report.history.resize(1);
    report.iterations = 0;
    report.relative_residual = report.history.front();
    discarded_ = std::move(report);
    return;
  }
  if (outcome.was_slow && kind != AttemptKind::direct) slow_ = kind;
  // Incomplete factors do no better than multigrid, and are of no use on an indefinite matrix.
  wants_minres_ = is_cg(report.method) && report.status == Status::not_positive_definite;
  const bool lacks_diagonal = report.precond == linalg::Precond::none && !setup_.a().is_function();
  if (report.method != Method::direct &&
      (wants_minres_ || report.method == Method::minres ||
       outcome.strength == Strength::multilevel || is_coupled(report.precond) || lacks_diagonal)) {
    tried_.insert(AttemptKind::stronger);
  }
  if (latest_) prepend(*latest_, report);
  latest_ = std::move(report);
}

void FallbackChain::take_refusals() {
  for (auto& [kind, attempt] : setup_.take_refusals()) {
    if (kind) tried_.insert(*kind);
    attempts_.push_back(std::move(attempt));
  }
}

bool FallbackChain::set_up_next() {
  using enum AttemptKind;
  // A named preconditioner gives way only to factors, and only where it has left x in doubt.
  if (!may_switch(setup_.options())) {
    const bool is_in_doubt = attempts_.back().status == Status::inaccurate || slow_;
    if (!is_in_doubt && !has_used_factors_) return false;
    tried_.insert({minres, stronger});
  }
  const bool can_factor = !setup_.a().is_function() && !setup_.space().is_distributed();
  return std::ranges::any_of(std::array{usual, minres, stronger, direct}, [&](AttemptKind kind) {
    const bool suits = (kind != minres || wants_minres_) && (kind != direct || can_factor);
    return suits && tried_.insert(kind).second && setup_.move_to(kind);
  });
}

Report FallbackChain::take_report() {
  if (!is_over_ && !slow_) setup_.start_over();
  take_refusals();
  Report report = std::move(latest_ ? *latest_ : discarded_.value());
  if (!is_over_) add_what_factors_showed(report);
  attempts_.erase(attempts_.begin() + latest_place_);
  report.attempts = std::move(attempts_);
  return report;
}

// The last method's own diagnosis is only a guess beside that of factors.
void FallbackChain::add_what_factors_showed(Report& report) const {
  for (const linalg::Attempt& attempt : attempts_) {
    if (attempt.method != Method::direct) continue;
    if (attempt.status == Status::inconsistent) {
      report.status = attempt.status;
      report.reason = attempt.reason;
    } else if (attempt.status == Status::out_of_memory) {
      report.reason += "; LU factors might solve it, but " + attempt.reason;
    }
  }
}

}  // namespace cusk::detail
