#include "solver/error_check.hpp"

#include <cusk/core/creation.hpp>

#include "base/vector_kernels.hpp"
#include "direct/inverse.hpp"
#include "direct/singular.hpp"
#include "solver/accuracy/vectors.hpp"

namespace cusk::detail {

ErrorCheck::ErrorCheck(const Setup& setup, const Parts& parts, const ConvergenceTest& test,
                       BestIterate& best, Monitor& monitor, const Vector& b, const Vector& x)
    : setup_(setup),
      parts_(parts),
      test_(test),
      best_(best),
      monitor_(monitor),
      b_(b),
      x_(x),
      tolerance_(test.tolerance() / test.norm_of_b()),
      estimator_(setup, parts, b, tolerance_) {}

Accuracy ErrorCheck::estimate(std::optional<double> condition, bool follows_method) {
  estimator_.learn_from(monitor_.history(), condition);
  if (const auto recalled = follows_method ? estimator_.from_last_step(x_) : std::nullopt) {
    return {.error = recalled->error, .is_shown = true};
  }
  best_.restore_residual();
  // The convergence test drops the rounding in penalty rows. Factors can show the error that it
  // causes in other rows, so they get the whole residual.
  const bool minds_penalties = parts_.penalties && has_factors() && !parts_.projection;
  if (minds_penalties) setup_.a().residual(x_, b_, parts_.method->residual());
  first_ = estimator_(x_);
  // A lenient estimate may hide the error of a small unknown, which factors can correct cheaply.
  return {.error = first_.error,
          .is_shown =
              first_.passes() && !first_.may_miss_a_mode && !(first_.is_lenient && has_factors())};
}

Accuracy ErrorCheck::correct(int64_t stall_limit) {
  const Vector given = x_.copy();
  const TestResult before = best_.result();
  Correction correction(setup_.a(), parts_, estimator_, monitor_, b_, x_);
  const Correction::Rules rules{.target = before.target, .stall_limit = stall_limit};
  const bool has_passed = correction.run(rules);
  const ErrorEstimate& last = correction.estimate();
  const auto doubt =
      has_passed && last.may_miss_a_mode ? doubt_after_displacement(rules) : std::nullopt;
  best_.test_again();
  if (doubt) return {.error = doubt};
  const TestResult& now = best_.result();
  if (has_passed && (now.converged || !is_decided_by_rounding())) {
    return {.error = last.error, .is_shown = true};
  }

  const bool is_singular = has_passed || (has_factors() && !monitor_.is_stopped());
  const bool is_better =
      !is_singular && last.size < first_.size && (now.converged || now.working <= before.working);
  if (!is_better) {
    x_.assign(given);
    best_.test_again();
  }
  if (const auto distance = is_singular && now.converged ? distance_to_solutions() : std::nullopt) {
    return {.error = std::max(*distance, epsilon_for(x_.dtype) / 2),
            .is_shown = true,
            .is_one_of_many = true};
  }
  return {.error = is_better ? last.error : first_.error,
          .has_no_solution = is_singular && !now.converged,
          .was_slow = correction.has_stalled()};
}

// A mode that is too slow to show in the residual keeps whatever it starts with. So the corrections
// run again from a displaced copy of x. Returns what x's error may be, if they do not end at x.
std::optional<double> ErrorCheck::doubt_after_displacement(const Correction::Rules& rules) {
  const Array<double> scales = estimator_.scales_of(x_);
  const Vector other = x_.empty_like();
  accuracy::draw_displacement(scales, other);
  if (parts_.projection) parts_.projection->remove_from(other);
  add_scaled(x_, 1, other, other);
  Correction(setup_.a(), parts_, estimator_, monitor_, b_, other).run(rules);
  add_scaled(other, -1, x_, other);
  const auto distances = zeros<double>(x_.size(), x_.device());
  accuracy::raise_errors(distances, 1, other);
  const double left = accuracy::largest_ratio(distances, scales, setup_.space());
  // Two runs that stop at the same residual may also share most of their error.
  const double error = 100 * left;
  if (!(error <= error_bound_for(x_.dtype, tolerance_))) return std::fmin(error, 1.0);
  parts_.conditioning.reaches_slow_modes = true;
  return std::nullopt;
}

// A matrix that is singular but for the rounding of its entries has a huge solution for any b.
// Rounding that solution leaves much of b, so a small residual earns the benefit of the doubt.
bool ErrorCheck::is_decided_by_rounding() {
  const bool leaves_much = best_.result().residual > 0.01 * test_.norm_of_b();
  const double most = (leaves_much ? 0.1 : 1) / epsilon_for(x_.dtype);
  // An unknown where x passes through zero is sensitive too, but says nothing of a null vector.
  constexpr double of_neighbours = 0.1;
  return !(estimator_.sensitivity(x_, most, of_neighbours) <= most);
}

std::optional<double> ErrorCheck::distance_to_solutions() {
  if (!has_factors() || estimator_.has_jumps_below_rounding()) return std::nullopt;
  const auto distance = direct::distance_to_solutions(
      setup_.a().matrix()->entries(), x_, parts_.method->residual(),
      setup_.options().direct_memory_limit.value_or(usual_memory_limit));
  return distance && *distance <= error_bound_for(x_.dtype, tolerance_) ? distance : std::nullopt;
}

}  // namespace cusk::detail
