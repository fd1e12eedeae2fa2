#include "solver/correction.hpp"

#include <algorithm>
#include <cmath>

#include "base/vector_kernels.hpp"
#include "solver/accuracy/vectors.hpp"

namespace cusk::detail {
namespace {

// A measurement needs a correction that is right to about a digit.
constexpr double reduction_for_measurement = 0.03;

// So many corrections in a row may gain nothing. One that finds a hidden mode often leaves a larger
// estimate behind.
constexpr int most_futile = 3;

// x is held in twice the working precision, and each step with factors gains about one of those.
constexpr int most_polishing_steps = 2;

}  // namespace

Correction::Correction(const Operator& a, const Parts& parts, ErrorEstimator& estimator,
                       Monitor& monitor, const Vector& b, const Vector& x)
    : a_(a),
      parts_(parts),
      method_(*parts.method),
      estimator_(estimator),
      monitor_(monitor),
      b_(b),
      x_(x),
      low_(Vector::zeros(x.dtype, x.size(), x.device())),
      work_(x.empty_like()) {}

void Correction::measure() {
  const Vector& r = method_.residual();
  const auto drop_rounding = [this](const Vector& v) {
    if (parts_.penalties) parts_.penalties->drop_rounding(x_, v);
  };
  const auto settled_norm = [this](const Vector& v) {
    // Twice, for the rounding of a large part.
    for (int pass = 0; pass < 2 && parts_.projection; ++pass) parts_.projection->remove_from(v);
    return norm_of(method_.scratch(), v);
  };
  a_.residual(x_, b_, work_);
  a_.residual(low_, work_, r);
  drop_rounding(work_);
  of_rounded_ = settled_norm(work_);
  if (!estimator_.has_factors()) drop_rounding(r);
  residual_ = settled_norm(r);
  if (!std::isfinite(residual_)) {
    estimate_ = {INFINITY, 0, 1};
    return;
  }
  estimate_ = estimator_(x_);
  drop_rounding(r);
  residual_ = norm_of(method_.scratch(), r);
}

// A function's own rounding keeps both residuals alike. Otherwise x + low must meet the target, as
// far as two words can: a huge null vector in x makes any error look small, and its rounding would
// hide a part of b that has no solution.
bool Correction::is_residual_small(double target) const {
  // The margin is for an x whose rounding happens to leave little. In double precision a null
  // vector can grow enough to hide behind a wider one.
  const double margin = is_single_precision(x_.dtype) ? 1e4 : 100;
  const double floor = margin * epsilon_for(x_.dtype) * of_rounded_;
  return of_rounded_ <= target || a_.is_function() ||
         residual_ <= std::min(of_rounded_ / 4, std::max(target, floor));
}

double Correction::reduction_wanted(double target) const {
  if (estimator_.wants_measurement()) return reduction_for_measurement;
  const double for_error = estimate_.passes() ? 1 : estimate_.enough / estimate_.size;
  const double for_residual =
      is_residual_small(target) ? 1
                                : std::max(target, of_rounded_ * epsilon_for(x_.dtype)) / residual_;
  return std::min(for_error, for_residual) / 4;
}

Stop Correction::solve_for_error(double reduction, int64_t stall_limit) {
  const Goal goal{.norm = residual_,
                  .target = std::max(reduction, 16 * epsilon_for(x_.dtype)) * residual_,
                  .limit = 0,
                  .gain = parts_.scales.value().gain,
                  .bold = true};
  const Stop stop = monitor_.run(method_, goal, stall_limit, stall_limit);
  work_.fill(0);
  method_.finish(work_);
  if (stop == Stop::target_reached) estimator_.learn_from(method_.iterate());
  // After a good guess, only the corrections show how slow the method is.
  if (!estimator_.is_strong()) estimator_.learn_from(monitor_.history(), std::nullopt);
  return stop;
}

void Correction::add_correction() {
  if (parts_.projection) parts_.projection->remove_from(method_.iterate());
  accuracy::accumulate(x_, low_, method_.iterate());
  measure();
}

bool Correction::run(const Rules& rules) {
  measure();
  double least_size = INFINITY;
  double least_residual = INFINITY;
  double reduction = 1;
  int64_t last_gain = monitor_.iterations();
  bool is_cycling = false;
  for (int futile = 0, polishing_steps = 0;;) {
    const bool has_passed = estimate_.passes() && is_residual_small(rules.target);
    const bool polishes = has_passed && estimate_.is_lenient && estimator_.has_factors() &&
                          !monitor_.is_stopped() && residual_ > 0 &&
                          polishing_steps++ < most_polishing_steps;
    if (has_passed && !polishes) return true;
    const bool is_contracting = estimate_.size <= least_size / 2;
    if (is_contracting || residual_ < least_residual / 2) {
      futile = 0;
      last_gain = monitor_.iterations();
      least_size = std::min(least_size, estimate_.size);
      least_residual = std::min(least_residual, residual_);
    } else if (!is_cycling) {
      ++futile;
    }
    has_stalled_ = monitor_.iterations() - last_gain >= rules.stall_limit;
    if (futile >= most_futile || has_stalled_ || !std::isnormal(residual_) ||
        monitor_.is_stopped()) {
      return has_passed;
    }
    // The method's products are only as precise as x, which would spoil a step that is right.
    const bool takes_plain_step = estimator_.has_factors() && (is_contracting || polishes);
    if (takes_plain_step) {
      estimator_.write_preconditioned(method_.iterate());
      add_correction();
      monitor_.count_step(residual_);
      is_cycling = false;
      continue;
    }
    // Where the residual fell and the estimate did not, its rows are still far down in the norm.
    reduction =
        std::min(reduction_wanted(rules.target), is_contracting ? 1 : reduction * reduction);
    const double before = residual_;
    const Stop stop = solve_for_error(reduction, rules.stall_limit);
    add_correction();
    is_cycling = stop == Stop::restart && !parts_.has_factors() && residual_ < 0.9999 * before;
  }
}

}  // namespace cusk::detail
