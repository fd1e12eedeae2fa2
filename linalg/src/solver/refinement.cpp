#include "solver/refinement.hpp"

#include <algorithm>
#include <cmath>

#include "operator/vector_kernels.hpp"
#include "solver/acceptance.hpp"
#include "solver/condition.hpp"
#include "solver/course.hpp"
#include "solver/diagnosis.hpp"
#include "solver/incumbent.hpp"

namespace cusk::detail {
namespace {

using linalg::Report;
using linalg::Status;

// After a near miss the method aims this far below the tolerance, so that there is not another.
constexpr double restart_margin = 0.5;
// A new run that leaves more of the residual than this shows that more of them would not help.
constexpr double least_progress = 0.9;
constexpr double least_progress_of_a_cycle = 0.9999;

constexpr const char* one_of_many =
    "A is singular to this precision, so x is one of many solutions; give the null_space to choose";

template <class T>
class Refinement {
 public:
  Refinement(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
             const linalg::SolveOptions& options, bool is_current, int64_t earlier_iterations,
             int64_t patience)
      : earlier_iterations_(earlier_iterations),
        setup_(setup),
        parts_(setup.prepare()),
        method_(*parts_.method),
        b_(b),
        x_(x),
        is_current_(is_current),
        judge_(setup, parts_, b, options.rtol.value_or(default_rtol<T>), options.atol.value_or(0)),
        best_(parts_, judge_, x),
        now_(best_.verdict()),
        limit_(options.maxiter.value_or(default_maxiter(a().whole_shape()))),
        has_own_limit_(options.maxiter.has_value()),
        has_own_rtol_(options.rtol.has_value()),
        patience_for_error_(parts_.inverse ? patience_with_factors : patience),
        patience_(parts_.inverse || may_switch(setup.options()) ? patience_for_error_ : INT64_MAX),
        course_({limit_, judge_.norm_of_b(), setup.options().callback,
                 [this] { return is_hopeless(); }, setup.space()},
                now_.residual) {}

  // Returns nothing if A has changed since the last update. The set-up is then new.
  std::optional<Report> run() {
    if (!std::isfinite(judge_.norm_of_b()) || !std::isfinite(now_.residual)) {
      return report({Status::not_finite, explain_non_finite_input<T>(a(), b_, x_)});
    }
    if (judge_.norm_of_b() == 0) return solve_for_zero();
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
      if (course_.is_stopped()) break;
      const Verdict before = now_;
      stop = improve();
      const bool may_be_stale = parts_.inverse || (!is_on_course_ && a().as_sparse() != nullptr);
      if (!now_.converged && may_be_stale && is_stale()) {
        best_.fall_back();
        return std::nullopt;
      }
      goes_on = may_go_on(stop, before);
      if (goes_on && is_slow()) {
        goes_on = false;
        stop = Stop::stalled;
      }
      remedy_ = remedy_for(stop, before);
      if (remedy_) break;
    }
    best_.fall_back();
    last_stop_ = stop;
    if (!remedy_ && !check_error()) return std::nullopt;
    return report(has_converged() ? Diagnosis{Status::converged, ""} : explain(stop));
  }

  /// If the cycle has failed, the least caution that may help.
  std::optional<Caution> remedy() const { return remedy_; }

  Outcome outcome(const Report& report) const {
    return {
        .report = report,
        .rung = parts_.choice.rung,
        .has_bad_input = !has_started_,
        .is_at_floor = !now_.converged && (now_.projected_is_solved || accuracy_.is_shown),
        .was_slow = (last_stop_ == Stop::stalled && patience_ != INT64_MAX) || accuracy_.was_slow};
  }

 private:
  static constexpr int64_t patience_with_factors = 24;

  // A multigrid cycle that works halves the residual in so many steps, and gains this much in a
  // run.
  static constexpr int64_t patience_with_cycle = 150;
  static constexpr double least_progress_with_cycle = 0.95;

  static constexpr double epsilon = epsilon_of<T>;

  const Operator<T>& a() const { return setup_.a().implementation(); }

  bool is_automatic() const { return setup_.options().method == linalg::Method::automatic; }

  Report solve_for_zero() const {
    x_.assign(T(0));
    return Report{.status = Status::converged,
                  .method = parts_.choice.method,
                  .precond = parts_.choice.precond,
                  .history = {0},
                  .choice = parts_.choice.reason,
                  .error_estimate = is_automatic() ? std::optional(0.0) : std::nullopt};
  }

  // A tolerance that zero would meet asks for no accuracy.
  bool bounds_error() const { return is_automatic() && judge_.tolerance() < judge_.norm_of_b(); }

  bool has_converged() const {
    if (!bounds_error()) return now_.converged;
    return accuracy_.is_shown && (now_.converged || !has_own_rtol_);
  }

  // Returns false if A has changed since the last update.
  bool check_error() {
    if (parts_.adjoint || now_.inconsistent) return true;
    Acceptance<T> acceptance(setup_, parts_, judge_, best_, course_, b_, x_);
    const bool is_stuck = !now_.converged && may_be_at_floor();
    const bool is_candidate = bounds_error() && (now_.converged || is_stuck);
    if (!is_candidate && !acceptance.is_strong()) return true;
    accuracy_ = acceptance.estimate(condition_, follows_method_ && now_.converged);
    accuracy_.is_shown = accuracy_.is_shown && now_.converged;
    if (accuracy_.is_shown || !(is_candidate || (is_stuck && acceptance.has_factors()))) {
      return true;
    }
    if (a().as_sparse() != nullptr || parts_.inverse ? is_stale() : false) return false;
    accuracy_ = acceptance.correct(std::min(patience_for_error_, usual_stall_window()));
    // The cycle's floats may be what keeps it from the slowest modes.
    if (!accuracy_.is_shown && !course_.is_stopped() &&
        setup_.can_strengthen(Caution::safe_smoother)) {
      remedy_ = Caution::safe_smoother;
    }
    return true;
  }

  // Whether rounding, and not the method, may be what keeps the residual up.
  bool may_be_at_floor() {
    if (course_.is_stopped() || now_.projected_is_solved) return false;
    const bool has_lost_track =
        last_stop_ == Stop::target_reached || (last_stop_ == Stop::cycle_full && !is_on_course_);
    if (!a().is_function()) return parts_.inverse || has_lost_track;
    // A function's residual cannot be had in higher precision.
    const bool is_at_floor = has_lost_track && is_at_rounding();
    best_.judge_again();
    return is_at_floor;
  }

  bool is_stale() { return !std::exchange(is_current_, true) && setup_.catch_up(); }

  // CG's residual may stay high for long while its error falls, and it has a test of its own. That
  // of least squares need not fall at all.
  int64_t stall_window() const {
    if (has_own_limit_ || is_cg(parts_.choice.method) || parts_.adjoint) return INT64_MAX;
    if (looks_singular_) return course_.iterations();
    return usual_stall_window();
  }

  int64_t usual_stall_window() const {
    return has_own_limit_ ? INT64_MAX : std::clamp<int64_t>(2 * a().whole_shape()[0], 1000, 20'000);
  }

  // Over several runs, as the course watches one.
  bool is_slow() {
    if (now_.converged || course_.iterations() - last_review_.iterations < patience_) return false;
    const double before = std::exchange(last_review_, {course_.iterations(), now_.working}).norm;
    return now_.working > 0.5 * before;
  }

  // Whether the residual is about what rounding x would leave.
  bool is_at_rounding() const {
    if (now_.others) return false;
    fill_at_random(method_.iterate());
    multiply_elements<T>(x_, method_.iterate(), method_.iterate());
    parts_.fast.apply(method_.iterate(), method_.residual());
    return now_.residual <= 4 * epsilon * norm_of<T>(method_.scratch(), method_.residual());
  }

  bool residual_may_underflow() const {
    const double floor =
        std::sqrt(a().whole_shape()[0]) * std::numeric_limits<Real<T>>::denorm_min();
    return judge_.tolerance() < 1000 * floor && epsilon * epsilon * judge_.norm_of_b() < floor;
  }

  bool follows_recurrence(double within) const {
    const double estimate = method_.log().empty() ? now_.working : course_.estimate();
    return std::abs(best_.tried().working - estimate) <= within * estimate;
  }

  // Runs the method once, and checks its iterate.
  Stop improve() {
    best_.restore_residual();
    const double margin = has_missed_ ? restart_margin : 1;
    // The true residual cannot follow the recurrence below the rounding of where it began.
    const Goal goal{
        .norm = now_.working,
        .target = std::max(margin * now_.target, epsilon * now_.working),
        .limit = limit_,
        .gain = parts_.scales.value().gain,
        .normal_target = restart_margin * judge_.rtol(),
        .normal_reduction = has_missed_ ? margin * judge_.rtol() / now_.normal.value_or(1) : 1,
        .bold = is_bold_};
    if (now_.working == 0) return Stop::target_reached;
    const bool watches_cycle = setup_.can_strengthen() && !is_cg(parts_.choice.method);
    Stop stop =
        course_.run(method_, goal, stall_window(), watches_cycle ? patience_with_cycle : patience_);
    method_.finish(x_);
    if (method_.standing().stop == Stop::breakdown) stop = Stop::breakdown;
    if (is_cg(parts_.choice.method)) {
      condition_ = std::max(condition_, estimate_condition(method_.log()));
    }

    const bool is_better = best_.consider();
    follows_method_ = is_better && stop == Stop::target_reached && follows_recurrence(1e-3);
    is_on_course_ = (stop == Stop::none || stop == Stop::cycle_full) && follows_recurrence(0.01);
    if (!std::isfinite(best_.tried().residual) && stop != Stop::breakdown) stop = Stop::not_finite;
    if (is_better || parts_.adjoint) return stop;
    if (stop == Stop::none) {
      best_.go_part_of_the_way();
    } else if (course_.passed_by_better()) {
      // No copy of that iterate was kept, but a run repeats bit for bit.
      best_.restore_residual();
      course_.repeat_up_to_best(method_, goal);
      method_.finish(x_);
      best_.consider();
    }
    return stop;
  }

  bool may_go_on(Stop stop, const Verdict& before) {
    const bool has_progressed =
        now_.working <= least_progress * before.working && before.working > 0;
    if (has_progressed) looks_singular_ = false;
    if (stop == Stop::singular && follows_recurrence(0.1)) looks_singular_ = true;
    switch (stop) {
      case Stop::target_reached:
        return !std::exchange(has_missed_, true) || has_progressed ||
               (now_.normal && *now_.normal <= least_progress * before.normal.value());
      case Stop::cycle_full:
        return course_.is_at_limit() || now_.working < least_progress_of_a_cycle * before.working;
      case Stop::singular: return !std::exchange(is_bold_, true) || has_progressed;
      case Stop::breakdown: return has_progressed;
      default: return false;
    }
  }

  std::optional<Caution> remedy_for(Stop stop, const Verdict& before) const {
    if (now_.converged || now_.inconsistent || course_.is_stopped()) {
      return std::nullopt;
    }
    // That is A's fault, unless a float's rounding has led CG into a null space.
    if (stop == Stop::indefinite_matrix && setup_.can_strengthen(Caution::safe_smoother)) {
      return Caution::safe_smoother;
    }
    const bool has_progressed = now_.working <= least_progress_with_cycle * before.working;
    const bool is_stuck = (stop == Stop::stalled && !is_cg(parts_.choice.method)) ||
                          (stop == Stop::breakdown && !has_progressed) ||
                          (stop == Stop::cycle_full && !has_progressed && is_on_course_);
    const bool has_failed =
        is_stuck || stop == Stop::indefinite_preconditioner || stop == Stop::not_finite;
    if (!has_failed || !setup_.can_strengthen()) return std::nullopt;
    // Only a symmetric matrix's spectrum is estimated.
    return needs_hermitian(parts_.choice.method) ? Caution::safe_radius : Caution::safe_smoother;
  }

  bool is_hopeless() {
    return needs_hermitian(parts_.choice.method) && !std::exchange(symmetry_is_checked_, true) &&
           explain_asymmetry(a(), "");
  }

  Diagnosis explain(Stop stop) const {
    return diagnose<T>(setup_, parts_, x_,
                       {.stop = stop,
                        .verdict = now_,
                        .iterations = earlier_iterations_ + course_.iterations(),
                        .was_cancelled = course_.was_cancelled(),
                        .is_at_limit = course_.is_at_limit(),
                        .was_on_course = is_on_course_,
                        .looked_singular = looks_singular_ || accuracy_.has_no_solution,
                        .is_accurate = accuracy_.is_shown});
  }

  Report report(const Diagnosis& diagnosis) const {
    return {.status = diagnosis.status,
            .iterations = course_.iterations(),
            .relative_residual = now_.residual / judge_.norm_of_b(),
            .method = parts_.choice.method,
            .precond = parts_.choice.precond,
            .reason = diagnosis.reason,
            .history = course_.history(),
            .condition_estimate = condition_,
            .normal_residual = now_.normal,
            .choice = parts_.choice.reason,
            .adjustments = accuracy_.is_one_of_many ? std::vector<std::string>{one_of_many}
                                                    : std::vector<std::string>{},
            .error_estimate = accuracy_.error,
            .limited_by_precision = has_converged() && !now_.converged};
  }

  int64_t earlier_iterations_;
  Setup<T>& setup_;
  const Parts<T>& parts_;
  Krylov<T>& method_;
  const Array<const T>& b_;
  const Array<T>& x_;
  bool is_current_;  // The set-up is known to be that of A's present values.
  Judge<T> judge_;
  Incumbent<T> best_;
  const Verdict& now_;
  int64_t limit_;
  bool has_own_limit_;
  bool has_own_rtol_;
  int64_t patience_for_error_, patience_;
  Course<T> course_;
  std::optional<double> condition_;
  bool is_on_course_ = false;
  bool follows_method_ = false;
  bool has_missed_ = false;
  bool is_bold_ = false;
  bool looks_singular_ = false;
  bool symmetry_is_checked_ = false;
  bool has_started_ = false;
  Stop last_stop_ = Stop::none;
  struct Review {
    int64_t iterations;
    double norm;
  } last_review_{0, now_.working};
  std::optional<Caution> remedy_;
  Accuracy accuracy_;
};

// A cycle that was only stopped early may well have been cured.
bool was_in_vain(const Report& report) {
  const bool was_stopped =
      report.status == Status::iteration_limit || report.status == Status::cancelled;
  return !report.converged() && (!was_stopped || report.precond != linalg::Precond::amg);
}

}  // namespace

void prepend(const Report& earlier, Report& report) {
  report.iterations += earlier.iterations;
  report.history.erase(report.history.begin());
  report.history.insert(report.history.begin(), earlier.history.begin(), earlier.history.end());
}

template <class T>
Outcome refine(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
               const linalg::SolveOptions& options, int64_t patience, int64_t spent) {
  // Least squares has caught up with a sparse A already.
  bool is_current =
      is_least_squares(setup.options().method) && setup.a().implementation().as_sparse() != nullptr;
  std::optional<Report> earlier;
  const Caution before = setup.caution();
  for (linalg::SolveOptions left = options;; is_current = true) {
    Refinement<T> attempt(setup, b, x, left, is_current,
                          spent + (earlier ? earlier->iterations : 0), patience);
    std::optional<Report> report = attempt.run();
    // Those iterations went to a matrix that is no longer A, and do not count.
    if (!report) continue;
    if (left.maxiter) *left.maxiter -= report->iterations;
    const std::optional<Caution> remedy = attempt.remedy();
    if (!remedy) setup.complete(*report);
    if (earlier) prepend(*earlier, *report);
    if (!remedy) {
      if (earlier && was_in_vain(*report)) setup.go_back_to(before);
      return attempt.outcome(*report);
    }
    earlier = report;
    setup.strengthen(*remedy);
  }
}

#define CUSK_INSTANTIATE(T)                                                  \
  template Outcome refine(Setup<T>&, const Array<const T>&, const Array<T>&, \
                          const linalg::SolveOptions&, int64_t, int64_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
