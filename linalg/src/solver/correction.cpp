#include "solver/correction.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/vectors.hpp"
#include "operator/vector_kernels.hpp"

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

template <class T>
Correction<T>::Correction(const Operator<T>& a, const Parts<T>& parts, ErrorEstimator<T>& estimator,
                          Course<T>& course, const Array<const T>& b, const Array<T>& x)
    : a_(a),
      parts_(parts),
      method_(*parts.method),
      estimator_(estimator),
      course_(course),
      b_(b),
      x_(x),
      low_(zeros<T>(x.size(), x.device())),
      work_(empty<T>(x.size(), x.device())) {}

template <class T>
void Correction<T>::measure() {
  const Array<T>& r = method_.residual();
  const auto drop_rounding = [this](const Array<T>& v) {
    if (parts_.penalties) parts_.penalties->drop_rounding(x_, v);
  };
  const auto settled_norm = [this](const Array<T>& v) {
    // Twice, for the rounding of a large part.
    for (int pass = 0; pass < 2 && parts_.projection; ++pass) parts_.projection->remove_from(v);
    return norm_of<T>(method_.scratch(), v);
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
  residual_ = norm_of<T>(method_.scratch(), r);
}

// A function's own rounding keeps both residuals alike.
template <class T>
bool Correction<T>::is_residual_small(double target) const {
  return of_rounded_ <= target || residual_ <= of_rounded_ / 4 || a_.is_function();
}

template <class T>
double Correction<T>::reduction_wanted(double target) const {
  if (estimator_.wants_measurement()) return reduction_for_measurement;
  const double for_error = estimate_.passes() ? 1 : estimate_.enough / estimate_.size;
  const double for_residual =
      is_residual_small(target) ? 1 : std::max(target, of_rounded_ * epsilon_of<T>) / residual_;
  return std::min(for_error, for_residual) / 4;
}

template <class T>
Stop Correction<T>::solve_for_error(double reduction, int64_t patience) {
  const Goal goal{.norm = residual_,
                  .target = std::max(reduction, 16 * epsilon_of<T>) * residual_,
                  .limit = 0,
                  .gain = parts_.scales.value().gain,
                  .bold = true};
  const Stop stop = course_.run(method_, goal, patience, patience);
  work_.assign(T(0));
  method_.finish(work_);
  if (stop == Stop::target_reached) estimator_.learn_from(method_.iterate());
  // After a good guess, only the corrections show how slow the method is.
  if (!estimator_.is_strong()) estimator_.learn_from(course_.history(), std::nullopt);
  return stop;
}

template <class T>
void Correction<T>::add_correction() {
  if (parts_.projection) parts_.projection->remove_from(method_.iterate());
  accuracy::accumulate<T>(x_, low_, method_.iterate());
  measure();
}

template <class T>
bool Correction<T>::run(const Rules& rules) {
  measure();
  double least_size = INFINITY;
  double least_residual = INFINITY;
  double reduction = 1;
  int64_t last_gain = course_.iterations();
  bool is_cycling = false;
  for (int futile = 0, polishing_steps = 0;;) {
    const bool has_passed = estimate_.passes() && is_residual_small(rules.target);
    const bool polishes = has_passed && estimate_.is_lenient && estimator_.has_factors() &&
                          !course_.is_stopped() && residual_ > 0 &&
                          polishing_steps++ < most_polishing_steps;
    if (has_passed && !polishes) return true;
    const bool is_contracting = estimate_.size <= least_size / 2;
    if (is_contracting || residual_ < least_residual / 2) {
      futile = 0;
      last_gain = course_.iterations();
      least_size = std::min(least_size, estimate_.size);
      least_residual = std::min(least_residual, residual_);
    } else if (!is_cycling) {
      ++futile;
    }
    ran_out_of_patience_ = course_.iterations() - last_gain >= rules.patience;
    if (futile >= most_futile || ran_out_of_patience_ || !std::isnormal(residual_) ||
        course_.is_stopped()) {
      return has_passed;
    }
    // The method's products are only as precise as x, which would spoil a step that is right.
    const bool takes_plain_step = estimator_.has_factors() && (is_contracting || polishes);
    if (takes_plain_step) {
      estimator_.write_preconditioned(method_.iterate());
      add_correction();
      course_.count_step(residual_);
      is_cycling = false;
      continue;
    }
    // Where the residual fell and the estimate did not, its rows are still far down in the norm.
    reduction =
        std::min(reduction_wanted(rules.target), is_contracting ? 1 : reduction * reduction);
    const double before = residual_;
    const Stop stop = solve_for_error(reduction, rules.patience);
    add_correction();
    is_cycling = stop == Stop::cycle_full && !parts_.inverse && residual_ < 0.9999 * before;
  }
}

#define CUSK_INSTANTIATE(T) template class Correction<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
