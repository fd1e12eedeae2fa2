#pragma once

#include "solver/best_iterate.hpp"
#include "solver/correction.hpp"

namespace cusk::detail {

/// What is known of x's error.
struct Accuracy {
  std::optional<double> error{};
  bool is_shown = false;         ///< The error is within the bound.
  bool is_one_of_many = false;   ///< A is singular, and that is the distance to a solution.
  bool has_no_solution = false;  ///< A is singular, and x leaves part of b.
  bool was_slow = false;         ///< The corrections reached the stall limit.
};

/// Estimates x's error once the method has done what it can for the residual, and corrects x where
/// the estimate is poor.
class ErrorCheck {
 public:
  ErrorCheck(const Setup& setup, const Parts& parts, const ConvergenceTest& test, BestIterate& best,
             Monitor& monitor, const Vector& b, const Vector& x);

  /// Whether the estimate is good enough as it stands.
  bool is_strong() const { return estimator_.is_strong(); }
  bool has_factors() const { return estimator_.has_factors(); }

  /// Leaves x as it is. `condition` is CG's estimate. `follows_method` says that x is where the
  /// method's last run ended, with the residual that it expected. Waits.
  Accuracy estimate(std::optional<double> condition, bool follows_method);

  /// After estimate(). Leaves the better x, with its test's result. Waits.
  Accuracy correct(int64_t stall_limit);

 private:
  std::optional<double> doubt_after_displacement(const Correction::Rules& rules);
  bool is_decided_by_rounding();
  std::optional<double> distance_to_solutions();

  const Setup& setup_;
  const Parts& parts_;
  const ConvergenceTest& test_;
  BestIterate& best_;
  Monitor& monitor_;
  const Vector& b_;
  const Vector& x_;
  double tolerance_;
  ErrorEstimator estimator_;
  ErrorEstimate first_{};
};

}  // namespace cusk::detail
