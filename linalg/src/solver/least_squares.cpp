#include "solver/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/dispatch.hpp>

#include "direct/inverse.hpp"
#include "direct/least_squares.hpp"
#include "solver/accuracy/columns.hpp"
#include "solver/accuracy/vectors.hpp"
#include "solver/convergence.hpp"
#include "solver/diagnosis.hpp"
#include "solver/error_estimate.hpp"
#include "solver/rank.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;
using linalg::Report;
using linalg::Status;

// While there are factors to turn to, so many steps must halve the residual.
constexpr int64_t stall_limit_before_factors = 500;

// D scales A's columns to unit norm, y = x / D, and sigma is A D's least singular value above zero.
// Then y's error is at most |r| / sigma, and at most |D A^H r| / sigma^2.
class LeastSquares {
 public:
  LeastSquares(Setup& setup, const Vector& b, const Vector& x, const Limits& limits)
      : setup_(setup),
        parts_(setup.prepare()),
        method_(*parts_.method),
        b_(b),
        x_(x),
        d_(parts_.inverse_column_norms ? *parts_.inverse_column_norms : even_scales()),
        test_(setup, parts_, b, limits.rtol, limits.atol),
        now_(test_(x)),
        limit_(limits.maxiter),
        has_own_limit_(limits.has_own_maxiter),
        has_own_rtol_(limits.has_own_rtol),
        bound_(error_bound_for(x.dtype, test_.tolerance() / test_.norm_of_b())),
        monitor_({limit_, test_.norm_of_b(), setup.options().callback, [] { return false; },
                  setup.space()},
                 now_.residual) {}

  Report run() {
    if (can_factor()) {
      const bool has_converged = iterate(stall_limit_before_factors);
      const bool must_stop = is_cancelled_ || (has_own_limit_ && monitor_.is_at_limit());
      if (has_converged || must_stop || use_factors()) return report();
      may_use_factors_ = false;
    }
    // Without factors, an unknown near zero cannot be resolved, so it is judged beside larger ones.
    if (!iterate(INT64_MAX) && rank_ && is_at_floor_) error_ = relative_error(true);
    return report();
  }

 private:
  const Operator& a() const { return setup_.a(); }
  bool is_automatic() const { return setup_.options().method == Method::least_squares; }
  bool is_stopped() const { return is_cancelled_ || monitor_.is_at_limit(); }
  bool is_wide() const { return a().whole_shape()[0] < a().whole_shape()[1]; }
  bool has_few_columns() const { return a().whole_shape()[1] <= direct::most_dependent_columns; }
  bool is_deficient() const { return rank_ && !rank_->is_full; }
  double norm(const Vector& v) const { return norm_of(method_.scratch(), v); }

  bool can_factor() const {
    return may_use_factors_ && is_automatic() && !a().is_function() &&
           !setup_.space().is_distributed();
  }

  std::size_t memory_limit() const {
    return setup_.options().direct_memory_limit.value_or(usual_memory_limit);
  }

  Vector even_scales() const {
    const double norm_of_a = parts_.scales.value().norm_of_a;
    const double inverse = 1 / norm_of_a;
    const bool is_in_range = is_single_precision(x_.dtype)
                                 ? std::isnormal(static_cast<float>(inverse))
                                 : std::isnormal(inverse);
    Vector scales = x_.empty_like();
    scales.fill(is_in_range ? inverse : 1);
    return scales;
  }

  // The recorded method reads these scales at every step.
  void scale_iteration(bool scales_columns) {
    is_scaled_ = scales_columns && parts_.column_scales;
    if (parts_.column_scales) parts_.column_scales->assign(is_scaled_ ? d_ : even_scales());
  }

  // A tolerance that zero would meet asks for no accuracy.
  bool is_accurate() const { return bound_ >= 1 || (error_ && *error_ <= bound_); }

  bool has_converged() const {
    // Without the rank, a named method has had to leave its columns unscaled.
    if (!is_automatic()) return now_.converged && (rank_ || has_own_limit_);
    return is_accurate() && (now_.converged || (is_at_floor_ && !has_own_rtol_));
  }

  void learn_rank(int64_t stall_limit) {
    // Only a sparse matrix shows when it has changed.
    if (!rank_ && a().as_sparse() != nullptr) rank_ = parts_.conditioning.rank;
    if (rank_) return;
    const auto& callback = setup_.options().callback;
    const auto goes_on = [&](const linalg::Progress& /*of_the_search*/) {
      is_cancelled_ = !callback({monitor_.iterations(), monitor_.history().back()});
      return !is_cancelled_;
    };
    scale_iteration(true);
    const int64_t limit = 4 * std::min(limit_, INT64_MAX / 4);
    Monitor::Rules rules{limit, 1, nullptr, [] { return false; }, setup_.space()};
    if (callback) rules.callback = goes_on;
    parts_.conditioning.rank = rank_ = find_rank(setup_, parts_, d_, rules, stall_limit);
    is_cancelled_ = setup_.space().any(is_cancelled_);
  }

  // Tests x, and leaves its residual where the method starts from.
  void test() {
    now_ = test_(x_);
    slope_ = test_.scaled_slope(d_, now_);
    if (!rank_) return;
    const double sigma = rank_->least_singular_value;
    // Rounding r may have hidden part of the gradient.
    const double slope = slope_ == 0 ? 0 : slope_ + epsilon_ / 4 * now_.working;
    distance_ = std::min(now_.working / sigma, slope / (sigma * sigma));
  }

  accuracy::Shares shares_of_zero(bool is_last_resort) const {
    const auto columns = static_cast<double>(a().whole_shape()[1]);
    // Among many unknowns, some are near zero by chance.
    const double by_chance =
        std::min(std::pow(default_rtol(x_.dtype), 0.25), columns * default_rtol(x_.dtype));
    if (!is_last_resort) return {can_factor() && has_few_columns() ? epsilon_ : by_chance};
    const double in_rounding = std::max(std::sqrt(epsilon_), 1e5 * epsilon_);
    return {std::max(by_chance, in_rounding), in_rounding};
  }

  // The largest relative error of any unknown. In a large problem, the distance is spread over
  // many.
  double relative_error(bool is_last_resort = false) const {
    const auto columns = static_cast<double>(a().whole_shape()[1]);
    const auto errors = zeros<double>(x_.size(), x_.device());
    accuracy::raise_errors(errors, distance_ / std::max(1.0, std::sqrt(columns / 10)), d_);
    const accuracy::Shares shares = shares_of_zero(is_last_resort);
    const double error = share_of(x_, errors, shares);
    if (!is_deficient()) return error;
    // Rounding moves x along the null space, by the unscaled condition number.
    const double condition = parts_.span_of_column_norms / rank_->least_singular_value;
    // An unknown that is exactly zero has not moved.
    const auto sizes = empty<double>(x_.size(), x_.device());
    accuracy::take_magnitudes(x_, sizes);
    errors.assign(0);
    accuracy::raise_errors(errors, epsilon_ * condition * norm(x_) / std::sqrt(columns), x_, sizes);
    return std::max(error, share_of(x_, errors, {1, shares.of_largest}));
  }

  double share_of(const Vector& x, const Array<double>& errors, accuracy::Shares shares) const {
    const Array<double> sizes = accuracy::sizes_of_unknowns(
        parts_.fast, parts_.adjoint.value().fast(), d_, x, shares, setup_.space());
    return std::max(accuracy::largest_ratio(errors, sizes, setup_.space()), epsilon_ / 2);
  }

  // Returns whether x has converged.
  bool iterate(int64_t stall_limit) {
    learn_rank(stall_limit);
    // An unknown rank calls for factors, unless the caller has asked for iterations by a maxiter.
    if (!rank_ && can_factor() && !has_own_limit_) return false;
    const bool would_drift = epsilon_ * std::pow(parts_.span_of_column_norms, 2) > 1;
    // Factors tell dependent columns more surely from nearly dependent ones.
    if (is_deficient() && (would_drift || has_few_columns()) && can_factor()) return false;
    scale_iteration(rank_ && rank_->is_full && setup_.options().precond != Precond::none);
    if (rank_ && is_automatic() && !is_stopped() && std::exchange(has_guess_, false)) {
      drop_null_part_of_guess();
    }
    is_at_floor_ = false;
    test();
    if (rank_) error_ = relative_error();
    for (int runs_without_gain = 0; !now_.converged || (!is_accurate() && rank_);) {
      is_at_floor_ = runs_without_gain == 2 || slope_ == 0;
      if (is_at_floor_ || is_stopped()) break;
      const auto [distance, slope] = std::pair(distance_, slope_);
      if (run_once(stall_limit) != Stop::target_reached) break;
      runs_without_gain += distance_ < distance / 2 || slope_ < slope / 2 ? 0 : 1;
    }
    return has_converged();
  }

  void drop_null_part_of_guess() {
    if (is_deficient()) return x_.fill(0);
    const Vector& is_filled = method_.iterate();
    accuracy::divide_by_scales(d_, d_, is_filled);
    multiply_elements(is_filled, x_, x_);
  }

  Stop run_once(int64_t stall_limit) {
    Goal goal{.norm = now_.working,
              .target = now_.converged ? now_.working : now_.target / 2,
              .limit = 0,
              .gain = parts_.scales.value().gain,
              .normal_target = 1,
              .normal_reduction =
                  now_.converged ? 1 : std::min(0.1, test_.rtol() / 2 / now_.normal.value())};
    // The distance that this run should leave.
    double wanted = INFINITY;
    if (rank_ && std::isfinite(error_.value()) && (now_.converged || monitor_.iterations() > 0)) {
      const double sigma = rank_->least_singular_value;
      wanted = distance_ * std::min(0.1, bound_ / *error_ / 4);
      goal.target = std::min(goal.target, sigma * wanted);
      goal.normal_reduction = std::min(goal.normal_reduction, sigma * sigma * wanted / slope_);
    } else if (now_.converged) {
      goal.target = goal.normal_reduction = 0;
    }
    // The true residual cannot follow the recurrence below the rounding of where it began.
    goal.target = std::max(goal.target, epsilon_ * now_.working);
    goal.normal_reduction = std::max(goal.normal_reduction, epsilon_);

    const Stop stop = monitor_.run(method_, goal, INT64_MAX, stall_limit);
    is_cancelled_ = monitor_.was_cancelled();
    method_.finish(x_);
    const Vector step = method_.spare(0);
    add_scaled(method_.iterate(), -1, x_, step);
    accuracy::divide_by_scales(step, d_, step);
    const double length = norm(step);
    if (std::isfinite(length)) x_.assign(method_.iterate());
    test();
    if (!rank_) return stop;
    // Rounding x inflates the bounds from the residual and the gradient. A short step gives a third
    // bound, which it does not inflate.
    if (stop == Stop::target_reached && (is_scaled_ || !parts_.column_scales)) {
      const double rounding = epsilon_ * now_.working / std::pow(rank_->least_singular_value, 2);
      distance_ = std::min(distance_, length + wanted + rounding);
    }
    error_ = relative_error();
    return std::isfinite(length) ? stop : Stop::not_finite;
  }

  // Returns whether x is accurate.
  bool use_factors() {
    std::optional<direct::Fit> fit;
    try {
      fit = direct::fit_by_factors(a().matrix()->entries(), b_,
                                   {setup_.options().damp, is_deficient(), memory_limit()});
    } catch (const OutOfMemoryError& error) {
      refusal_ = error.what();
    } catch (const LinAlgError&) {
      fit.reset();
    }
    double error = INFINITY;
    // The solution may be beyond the range of x's type.
    is_out_of_range_ =
        fit && (find_non_finite(fit->x) || (is_zero(fit->x) && !test_(fit->x).converged));
    if (fit && !is_out_of_range_) {
      const auto errors = zeros<double>(x_.size(), x_.device());
      accuracy::raise_errors(errors, 1, fit->last_correction);
      error = share_of(fit->x, errors, {epsilon_of<double>});
    }
    if (!(error <= bound_)) {
      attempts_.push_back({.method = Method::direct,
                           .precond = Precond::none,
                           .status = refusal_.empty() ? Status::inaccurate : Status::out_of_memory,
                           .reason = refusal_.empty() ? "A is too ill-conditioned" : refusal_});
      return false;
    }
    if (monitor_.iterations() > 0) {
      attempts_.push_back({parts_.choice.method, precond(), Status::inaccurate,
                           monitor_.iterations(), now_.residual / test_.norm_of_b(),
                           "x's error may not be small"});
    }
    x_.assign(fit->x);
    test();
    monitor_.count_step(now_.working);
    error_ = error;
    is_at_floor_ = true;
    factored_on_ = fit->factored_on;
    factors_found_dependence_ = fit->has_dependent_columns;
    return true;
  }

  Precond precond() const { return is_scaled_ ? Precond::jacobi : Precond::none; }

  Diagnosis explain() const {
    if (has_converged()) return {Status::converged, ""};
    if (is_cancelled_) return {Status::cancelled, "the callback cancelled the solve"};
    if (is_out_of_range_) {
      return {Status::not_finite, "x overflows or underflows in this precision; scale A or b"};
    }
    if (monitor_.is_at_limit() && !factored_on_) {
      return {Status::iteration_limit,
              fmt::format("the limit of {} iterations was reached; raise maxiter", limit_)};
    }
    if (is_automatic() ? is_accurate() : !now_.converged) {
      return {Status::stagnated,
              "rounding x to this precision leaves a residual above the tolerance; raise rtol, or "
              "leave it out with the method least_squares"};
    }
    return {Status::inaccurate,
            fmt::format("x's error may not be small, because A's {} nearly depend on each other; "
                        "{}, or take a higher precision",
                        is_wide() ? "rows" : "columns",
                        is_automatic() ? "raise damp" : "try the method least_squares") +
                (refusal_.empty() ? "" : "; LU factors might solve it, but " + refusal_)};
  }

  Report report() {
    const bool is_direct = factored_on_.has_value();
    const Diagnosis diagnosis = explain();
    Report report{.status = diagnosis.status,
                  .iterations = monitor_.iterations(),
                  .relative_residual = now_.residual / test_.norm_of_b(),
                  .method = is_direct ? Method::direct : parts_.choice.method,
                  .precond = is_direct ? Precond::none : precond(),
                  .reason = diagnosis.reason,
                  .history = monitor_.history(),
                  .normal_residual = now_.normal,
                  .attempts = attempts_,
                  .factored_on = factored_on_,
                  .error_estimate = error_,
                  .limited_by_precision = has_converged() && !now_.converged};
    if (is_direct) report.choice = "iterating cannot show that x's error is small";
    if (is_direct ? factors_found_dependence_ : is_deficient() && !is_wide()) {
      report.adjustments.emplace_back(
          "A's columns depend on each other to this precision, so x is the fit of least norm");
    }
    return report;
  }

  Setup& setup_;
  const Parts& parts_;
  Krylov& method_;
  const Vector& b_;
  const Vector& x_;
  double epsilon_ = epsilon_for(x_.dtype);
  Vector d_;
  ConvergenceTest test_;
  TestResult now_;
  int64_t limit_;
  bool has_own_limit_, has_own_rtol_;
  double bound_;
  Monitor monitor_;
  std::optional<Rank> rank_;
  double slope_ = INFINITY;     // |D A^H r|.
  double distance_ = INFINITY;  // From y to the nearest solution, at most.
  std::optional<double> error_;
  std::string refusal_;                // Why there was no room for factors.
  std::optional<Device> factored_on_;  // If x came from factors.
  std::vector<linalg::Attempt> attempts_;
  bool may_use_factors_ = true;
  bool factors_found_dependence_ = false;
  bool has_guess_ = true;
  bool is_out_of_range_ = false;
  bool is_scaled_ = false;
  bool is_at_floor_ = false;
  bool is_cancelled_ = false;
};

}  // namespace

Report solve_least_squares(Setup& setup, const Vector& b, const Vector& x, const Limits& limits) {
  return LeastSquares(setup, b, x, limits).run();
}

}  // namespace cusk::detail
