#include "solver/attempt.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/vector_kernels.hpp"
#include "krylov/condition.hpp"
#include "solver/best_iterate.hpp"
#include "solver/diagnosis.hpp"
#include "solver/error_check.hpp"
#include "solver/monitor.hpp"

namespace cusk::detail {
namespace {

using linalg::Report;
using linalg::Status;

// After a near miss the method aims this far below the tolerance, so that there is not another.
constexpr double restart_margin = 0.5;
// A new run that leaves more of the residual than this shows that more of them would not help.
constexpr double least_progress = 0.9;
constexpr double least_progress_of_a_restart = 0.9999;

constexpr const char* one_of_many =
    "A is singular to this precision, so x is one of many solutions; give the null_space to choose";

class AttemptRun {
 public:
  AttemptRun(Setup& setup, const Vector& b, const Vector& x, const AttemptRules& rules)
      : limits_(rules.limits),
        earlier_iterations_(rules.earlier_iterations),
        setup_(setup),
        parts_(setup.prepare()),
        method_(*parts_.method),
        b_(b),
        x_(x),
        is_current_(rules.is_current),
        test_(setup, parts_, b, limits_.rtol, limits_.atol),
        best_(parts_, test_, x),
        now_(best_.result()),
        stall_limit_for_error_(parts_.has_factors() ? stall_limit_with_factors
                                                    : stall_limit_of_iteration(rules.stall_limit)),
        stall_limit_(parts_.has_factors() || may_switch(setup.options()) ? stall_limit_for_error_
                                                                         : INT64_MAX),
        monitor_({limits_.maxiter, test_.norm_of_b(), setup.options().callback,
                  [this] { return is_hopeless(); }, setup.space()},
                 now_.residual) {}

  // Returns nothing if A has changed since the last update. The set-up is then new.
  std::optional<Report> run() {
    if (!std::isfinite(test_.norm_of_b()) || !std::isfinite(now_.residual)) {
      return report({Status::not_finite, explain_non_finite_input(a(), b_, x_)});
    }
    if (test_.norm_of_b() == 0) return solve_for_zero();
    if (residual_may_underflow()) {
      return report(
          {Status::stagnated, "b is so small that its residual would underflow; scale it up"});
    }
    has_started_ = true;
    // A guess may pass only because the set-up has not seen A's new penalty rows.
    if ((now_.converged || now_.inconsistent) && is_stale()) return std::nullopt;
    best_.improve_guess();
    Stop stop = Stop::none;
    for (bool goes_on = true; !now_.converged && !now_.inconsistent && goes_on;) {
      stop = Stop::none;
      if (monitor_.is_stopped()) break;
      const TestResult before = now_;
      stop = improve();
      const bool may_be_stale =
          parts_.has_factors() || (!is_on_track_ && a().as_sparse() != nullptr);
      if (!now_.converged && may_be_stale && is_stale()) {
        best_.fall_back();
        return std::nullopt;
      }
      goes_on = may_go_on(stop, before);
      if (goes_on && !now_.converged &&
          restarts_.has_stalled(monitor_.iterations(), now_.working)) {
        goes_on = false;
        stop = Stop::stalled;
      }
      failure_ = failure_for(stop, before);
      if (failure_) break;
    }
    best_.fall_back();
    last_stop_ = stop;
    if (!failure_ && !check_error()) return std::nullopt;
    return report(has_converged() ? Diagnosis{Status::converged, ""} : explain(stop));
  }

  Outcome outcome(const Report& report) const {
    return {.report = report,
            .kind = parts_.choice.kind,
            .strength = parts_.strength(),
            .failure = failure_,
            .has_bad_input = !has_started_,
            .is_at_floor = !now_.converged && (now_.projected_is_solved || accuracy_.is_shown),
            .was_slow =
                (last_stop_ == Stop::stalled && stall_limit_ != INT64_MAX) || accuracy_.was_slow};
  }

 private:
  static constexpr int64_t stall_limit_with_factors = 24;

  // A preconditioner that can recover has stalled unless it halves the residual in so many steps,
  // and gains this much in a run.
  static constexpr int64_t stall_limit_before_recovery = 150;
  static constexpr double least_progress_before_recovery = 0.95;

  // About the cycles that a search for a solid's modes takes.
  static constexpr int64_t stall_limit_before_speeding_up = 100;

  const Operator& a() const { return setup_.a(); }

  // A coupled kind that suits A halves the residual in a few steps.
  static constexpr int64_t stall_limit_of_coupled = 30;

  bool has_coupled_gmres() const {
    return is_coupled(parts_.choice.precond) && !is_cg(parts_.choice.method);
  }

  // Factors are next, and the larger A is, the more steps they would cost.
  int64_t stall_limit_of_iteration(int64_t usual) const {
    if (!has_coupled_gmres() || usual == INT64_MAX) return usual;
    return std::clamp(a().whole_shape()[0] / 1000, stall_limit_of_coupled, usual);
  }

  bool may_speed_up() const {
    return (is_cg(parts_.choice.method) || has_coupled_gmres()) &&
           setup_.can_recover(Failure::slow);
  }

  int64_t stall_limit_of_run() const {
    if (has_coupled_gmres()) return may_speed_up() ? stall_limit_of_coupled : stall_limit_;
    if (may_speed_up()) return stall_limit_before_speeding_up;
    const bool may_recover = setup_.can_recover(Failure::stalled) && !is_cg(parts_.choice.method);
    return may_recover ? stall_limit_before_recovery : stall_limit_;
  }

  bool is_automatic() const { return setup_.options().method == linalg::Method::automatic; }

  Report solve_for_zero() const {
    x_.fill(0);
    return Report{.status = Status::converged,
                  .method = parts_.choice.method,
                  .precond = parts_.choice.precond,
                  .history = {0},
                  .choice = parts_.choice.reason,
                  .error_estimate = is_automatic() ? std::optional(0.0) : std::nullopt};
  }

  // A tolerance that zero would meet asks for no accuracy.
  bool bounds_error() const { return is_automatic() && test_.tolerance() < test_.norm_of_b(); }

  bool has_converged() const {
    if (!bounds_error()) return now_.converged;
    return accuracy_.is_shown && (now_.converged || !limits_.has_own_rtol);
  }

  // Returns false if A has changed since the last update.
  bool check_error() {
    if (parts_.adjoint || now_.inconsistent) return true;
    ErrorCheck check(setup_, parts_, test_, best_, monitor_, b_, x_);
    const bool is_stuck = !now_.converged && may_be_at_floor();
    const bool is_candidate = bounds_error() && (now_.converged || is_stuck);
    if (!is_candidate && !check.is_strong()) return true;
    accuracy_ = check.estimate(condition_, follows_method_ && now_.converged);
    accuracy_.is_shown = accuracy_.is_shown && now_.converged;
    if (accuracy_.is_shown || !(is_candidate || (is_stuck && check.has_factors()))) {
      return true;
    }
    if ((a().as_sparse() != nullptr || parts_.has_factors()) && is_stale()) return false;
    accuracy_ = check.correct(std::min(stall_limit_for_error_, usual_stall_window()));
    // A preconditioner's floats may be what keeps it from the slowest modes.
    if (!accuracy_.is_shown && !monitor_.is_stopped() && setup_.can_recover(Failure::imprecise)) {
      failure_ = Failure::imprecise;
    }
    return true;
  }

  // Whether rounding, and not the method, may be what keeps the residual up.
  bool may_be_at_floor() {
    if (monitor_.is_stopped() || now_.projected_is_solved) return false;
    const bool has_lost_track =
        last_stop_ == Stop::target_reached || (last_stop_ == Stop::restart && !is_on_track_);
    if (!a().is_function()) return parts_.has_factors() || has_lost_track;
    // A function's residual cannot be had in higher precision.
    const bool is_at_floor = has_lost_track && is_at_rounding();
    best_.test_again();
    return is_at_floor;
  }

  bool is_stale() { return !std::exchange(is_current_, true) && setup_.catch_up(); }

  // CG's residual may stay high for long while its error falls, and it has a test of its own. That
  // of least squares need not fall at all.
  int64_t stall_window() const {
    if (limits_.has_own_maxiter || is_cg(parts_.choice.method) || parts_.adjoint) return INT64_MAX;
    if (looks_singular_) return monitor_.iterations();
    return usual_stall_window();
  }

  int64_t usual_stall_window() const {
    return limits_.has_own_maxiter ? INT64_MAX
                                   : std::clamp<int64_t>(2 * a().whole_shape()[0], 1000, 20'000);
  }

  // Whether the residual is about what rounding x would leave.
  bool is_at_rounding() const {
    if (now_.others) return false;
    fill_at_random(method_.iterate());
    multiply_elements(x_, method_.iterate(), method_.iterate());
    parts_.fast.apply(method_.iterate(), method_.residual());
    return now_.residual <= 4 * epsilon_ * norm_of(method_.scratch(), method_.residual());
  }

  bool residual_may_underflow() const {
    const double floor = std::sqrt(a().whole_shape()[0]) *
                         (is_single_precision(x_.dtype) ? FLT_TRUE_MIN : DBL_TRUE_MIN);
    return test_.tolerance() < 1000 * floor && epsilon_ * epsilon_ * test_.norm_of_b() < floor;
  }

  bool follows_recurrence(double within) const {
    const double estimate = method_.log().empty() ? now_.working : monitor_.estimate();
    return std::abs(best_.tried().working - estimate) <= within * estimate;
  }

  // Runs the method once, and checks its iterate.
  Stop improve() {
    best_.restore_residual();
    const double margin = has_missed_ ? restart_margin : 1;
    // The true residual cannot follow the recurrence below the rounding of where it began.
    const Goal goal{
        .norm = now_.working,
        .target = std::max(margin * now_.target, epsilon_ * now_.working),
        .limit = limits_.maxiter,
        .gain = parts_.scales.value().gain,
        .normal_target = restart_margin * test_.rtol(),
        .normal_reduction = has_missed_ ? margin * test_.rtol() / now_.normal.value_or(1) : 1,
        .bold = is_bold_};
    if (now_.working == 0) return Stop::target_reached;
    Stop stop = monitor_.run(method_, goal, stall_window(), stall_limit_of_run());
    method_.finish(x_);
    if (method_.state().stop == Stop::breakdown) stop = Stop::breakdown;
    if (is_cg(parts_.choice.method)) {
      condition_ = std::max(condition_, estimate_condition(method_.log()));
    }

    const bool is_better = best_.consider();
    follows_method_ = is_better && stop == Stop::target_reached && follows_recurrence(1e-3);
    is_on_track_ = (stop == Stop::none || stop == Stop::restart) && follows_recurrence(0.01);
    if (!std::isfinite(best_.tried().residual) && stop != Stop::breakdown) stop = Stop::not_finite;
    if (is_better || parts_.adjoint) return stop;
    if (stop == Stop::none) {
      best_.go_part_of_the_way();
    } else if (monitor_.passed_by_better()) {
      // No copy of that iterate was kept, but a run repeats bit for bit.
      best_.restore_residual();
      monitor_.repeat_up_to_best(method_, goal);
      method_.finish(x_);
      best_.consider();
    }
    return stop;
  }

  bool may_go_on(Stop stop, const TestResult& before) {
    const bool has_progressed =
        now_.working <= least_progress * before.working && before.working > 0;
    if (has_progressed) looks_singular_ = false;
    if (stop == Stop::singular && follows_recurrence(0.1)) looks_singular_ = true;
    switch (stop) {
      case Stop::target_reached:
        return !std::exchange(has_missed_, true) || has_progressed ||
               (now_.normal && *now_.normal <= least_progress * before.normal.value());
      case Stop::restart:
        return monitor_.is_at_limit() ||
               now_.working < least_progress_of_a_restart * before.working;
      case Stop::singular: return !std::exchange(is_bold_, true) || has_progressed;
      case Stop::breakdown: return has_progressed;
      default: return false;
    }
  }

  // How the preconditioner has failed, if it has and can recover.
  std::optional<Failure> failure_for(Stop stop, const TestResult& before) const {
    if (now_.converged || now_.inconsistent || monitor_.is_stopped()) {
      return std::nullopt;
    }
    if (stop == Stop::stalled && may_speed_up()) return Failure::slow;
    // That is A's fault, unless a float's rounding has led CG into a null space.
    if (stop == Stop::indefinite_matrix && setup_.can_recover(Failure::imprecise)) {
      return Failure::imprecise;
    }
    const bool has_progressed = now_.working <= least_progress_before_recovery * before.working;
    const bool is_stuck =
        (stop == Stop::stalled && !is_cg(parts_.choice.method) && !has_coupled_gmres()) ||
        (stop == Stop::breakdown && !has_progressed) ||
        (stop == Stop::restart && !has_progressed && is_on_track_);
    const bool has_diverged = stop == Stop::indefinite_preconditioner || stop == Stop::not_finite;
    const Failure failure = has_diverged ? Failure::diverged : Failure::stalled;
    return (has_diverged || is_stuck) && setup_.can_recover(failure) ? std::optional(failure)
                                                                     : std::nullopt;
  }

  bool is_hopeless() {
    return needs_hermitian(parts_.choice.method) && !std::exchange(symmetry_is_checked_, true) &&
           explain_asymmetry(a(), "");
  }

  Diagnosis explain(Stop stop) const {
    return diagnose(setup_, parts_, x_,
                    {.stop = stop,
                     .result = now_,
                     .iterations = earlier_iterations_ + monitor_.iterations(),
                     .was_cancelled = monitor_.was_cancelled(),
                     .is_at_limit = monitor_.is_at_limit(),
                     .was_on_track = is_on_track_,
                     .looked_singular = looks_singular_ || accuracy_.has_no_solution,
                     .is_accurate = accuracy_.is_shown});
  }

  Report report(const Diagnosis& diagnosis) const {
    return {.status = diagnosis.status,
            .iterations = monitor_.iterations(),
            .relative_residual = now_.residual / test_.norm_of_b(),
            .method = parts_.choice.method,
            .precond = parts_.choice.precond,
            .reason = diagnosis.reason,
            .history = monitor_.history(),
            .condition_estimate = condition_,
            .normal_residual = now_.normal,
            .choice = parts_.choice.reason,
            .adjustments = accuracy_.is_one_of_many ? std::vector<std::string>{one_of_many}
                                                    : std::vector<std::string>{},
            .error_estimate = accuracy_.error,
            .limited_by_precision = has_converged() && !now_.converged};
  }

  Limits limits_;
  int64_t earlier_iterations_;
  Setup& setup_;
  const Parts& parts_;
  Krylov& method_;
  const Vector& b_;
  const Vector& x_;
  double epsilon_ = epsilon_for(x_.dtype);
  bool is_current_;  // The set-up is known to be that of A's present values.
  ConvergenceTest test_;
  BestIterate best_;
  const TestResult& now_;

  int64_t stall_limit_for_error_, stall_limit_;
  Monitor monitor_;
  std::optional<double> condition_;
  bool is_on_track_ = false;
  bool follows_method_ = false;
  bool has_missed_ = false;
  bool is_bold_ = false;
  bool looks_singular_ = false;
  bool symmetry_is_checked_ = false;
  bool has_started_ = false;
  Stop last_stop_ = Stop::none;
  StallTest restarts_{stall_limit_, now_.working};  // Over all runs of the method together.
  std::optional<Failure> failure_;
  Accuracy accuracy_;
};

}  // namespace

std::optional<Outcome> run_attempt(Setup& setup, const Vector& b, const Vector& x,
                                   const AttemptRules& rules) {
  AttemptRun attempt(setup, b, x, rules);
  const std::optional<Report> report = attempt.run();
  return report ? std::optional(attempt.outcome(*report)) : std::nullopt;
}

}  // namespace cusk::detail
