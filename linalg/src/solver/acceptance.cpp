#include "solver/acceptance.hpp"

#include <cusk/core/creation.hpp>

#include "accuracy/vectors.hpp"
#include "direct/singular.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail {

template <class T>
Acceptance<T>::Acceptance(const Setup<T>& setup, const Parts<T>& parts, const Judge<T>& judge,
                          Incumbent<T>& best, Course<T>& course, const Array<const T>& b,
                          const Array<T>& x)
    : setup_(setup),
      parts_(parts),
      judge_(judge),
      best_(best),
      course_(course),
      b_(b),
      x_(x),
      tolerance_(judge.tolerance() / judge.norm_of_b()),
      estimator_(setup, parts, b, tolerance_) {}

template <class T>
Accuracy Acceptance<T>::estimate(std::optional<double> condition, bool follows_method) {
  estimator_.learn_from(course_.history(), condition);
  if (const auto recalled = follows_method ? estimator_.from_last_step(x_) : std::nullopt) {
    return {.error = recalled->error, .is_shown = true};
  }
  best_.restore_residual();
  // The convergence test drops the rounding in penalty rows. Factors can show the error that it
  // causes in other rows, so they get the whole residual.
  const bool minds_penalties = parts_.penalties && has_factors() && !parts_.projection;
  if (minds_penalties) setup_.a().implementation().residual(x_, b_, parts_.method->residual());
  first_ = estimator_(x_);
  // A lenient estimate may hide the error of a small unknown, which factors can correct cheaply.
  return {.error = first_.error,
          .is_shown = first_.passes() && !(first_.is_lenient && has_factors())};
}

template <class T>
Accuracy Acceptance<T>::correct(int64_t patience) {
  const Array<T> given = x_.copy();
  const Verdict before = best_.verdict();
  Correction<T> correction(setup_.a().implementation(), parts_, estimator_, course_, b_, x_);
  const typename Correction<T>::Rules rules{.target = before.target, .patience = patience};
  const bool has_passed = correction.run(rules);
  const ErrorEstimate& last = correction.estimate();
  const auto doubt = has_passed && last.is_capped ? doubt_after_displacement(rules) : std::nullopt;
  best_.judge_again();
  if (doubt) return {.error = doubt};
  const Verdict& now = best_.verdict();
  if (has_passed && (now.converged || !is_decided_by_rounding())) {
    return {.error = last.error, .is_shown = true};
  }

  const bool is_singular = has_passed || (has_factors() && !course_.is_stopped());
  const bool is_better =
      !is_singular && last.size < first_.size && (now.converged || now.working <= before.working);
  if (!is_better) {
    x_.assign(given);
    best_.judge_again();
  }
  if (const auto distance = is_singular && now.converged ? distance_to_solutions() : std::nullopt) {
    return {
        .error = std::max(*distance, epsilon_of<T> / 2), .is_shown = true, .is_one_of_many = true};
  }
  return {.error = is_better ? last.error : first_.error,
          .has_no_solution = is_singular && !now.converged,
          .was_slow = correction.ran_out_of_patience()};
}

// A mode that is too slow to show in the residual keeps whatever it starts with. So the corrections
// run again from a displaced copy of x. Returns what x's error may be, if they do not end at x.
template <class T>
std::optional<double> Acceptance<T>::doubt_after_displacement(
    const typename Correction<T>::Rules& rules) {
  bool& reaches_slow_modes = parts_.conditioning.reaches_slow_modes;
  if (is_strong() || reaches_slow_modes) return std::nullopt;
  const Array<double> scales = estimator_.scales_of(x_);
  const auto other = empty<T>(x_.size(), x_.device());
  accuracy::draw_displacement<T>(scales, other);
  if (parts_.projection) parts_.projection->remove_from(other);
  add_scaled<T>(x_, 1, other, other);
  Correction<T>(setup_.a().implementation(), parts_, estimator_, course_, b_, other).run(rules);
  add_scaled<T>(other, -1, x_, other);
  const auto distances = zeros<double>(x_.size(), x_.device());
  accuracy::raise_errors<T>(distances, 1, other);
  const double left = accuracy::largest_ratio(distances, scales, setup_.space());
  // Two runs that stop at the same residual may also share most of their error.
  const double error = 100 * left;
  reaches_slow_modes = error <= error_bound_for<T>(tolerance_);
  return reaches_slow_modes ? std::nullopt : std::optional(std::min(error, 1.0));
}

// A matrix that is singular but for the rounding of its entries has a huge solution for any b.
// Rounding that solution leaves much of b, so a small residual earns the benefit of the doubt.
template <class T>
bool Acceptance<T>::is_decided_by_rounding() {
  const bool leaves_much = best_.verdict().residual > 0.01 * judge_.norm_of_b();
  const double most = (leaves_much ? 0.1 : 1) / epsilon_of<T>;
  return !(estimator_.sensitivity(x_, most) <= most);
}

template <class T>
std::optional<double> Acceptance<T>::distance_to_solutions() {
  // Beyond this contrast, a mode at the level of rounding may be that of a jump.
  constexpr double largest_contrast = std::min(1e9, 1e-3 / epsilon_of<T>);
  if (!has_factors() || estimator_.contrast() > largest_contrast) return std::nullopt;
  const auto distance = direct::distance_to_solutions<direct::Double<T>>(
      setup_.a().implementation().matrix()->entries(), x_.untyped(),
      parts_.method->residual().untyped(),
      setup_.options().direct_memory_limit.value_or(usual_memory_limit));
  return distance && *distance <= error_bound_for<T>(tolerance_) ? distance : std::nullopt;
}

#define CUSK_INSTANTIATE(T) template class Acceptance<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
