#pragma once

#include "solver/correction.hpp"
#include "solver/incumbent.hpp"

namespace cusk::detail {

/// What is known of x's error.
struct Accuracy {
  std::optional<double> error{};
  bool is_shown = false;         ///< The error is within the bound.
  bool is_one_of_many = false;   ///< A is singular, and that is the distance to a solution.
  bool has_no_solution = false;  ///< A is singular, and x leaves part of b.
  bool was_slow = false;         ///< The corrections ran out of patience.
};

/// Estimates x's error once the method has done what it can for the residual, and corrects x where
/// the estimate is poor.
template <class T>
class Acceptance {
 public:
  Acceptance(const Setup<T>& setup, const Parts<T>& parts, const Judge<T>& judge,
             Incumbent<T>& best, Course<T>& course, const Array<const T>& b, const Array<T>& x);

  /// Whether the estimate is good enough as it stands.
  bool is_strong() const { return estimator_.is_strong(); }
  bool has_factors() const { return estimator_.has_factors(); }

  /// Leaves x as it is. `condition` is CG's estimate. `follows_method` says that x is where the
  /// method's last run ended, with the residual that it expected. Waits.
  Accuracy estimate(std::optional<double> condition, bool follows_method);

  /// After estimate(). Leaves the better x, with its verdict. Waits.
  Accuracy correct(int64_t patience);

 private:
  std::optional<double> doubt_after_displacement(const typename Correction<T>::Rules& rules);
  bool is_decided_by_rounding();
  std::optional<double> distance_to_solutions();

  const Setup<T>& setup_;
  const Parts<T>& parts_;
  const Judge<T>& judge_;
  Incumbent<T>& best_;
  Course<T>& course_;
  Array<const T> b_;
  Array<T> x_;
  double tolerance_;
  ErrorEstimator<T> estimator_;
  ErrorEstimate first_{};
};

}  // namespace cusk::detail
