#pragma once

#include "solver/course.hpp"
#include "solver/error_estimate.hpp"

namespace cusk::detail {

/// Iterative refinement in doubled precision (J. Demmel and others, "Error Bounds from
/// Extra-Precise Iterative Refinement", 2006). x gains a second word, so the residual can fall
/// below what rounding x would leave, and there show errors that it otherwise hides.
template <class T>
class Correction {
 public:
  struct Rules {
    double target;     ///< The residual that is small enough, if rounding x allows it.
    int64_t patience;  ///< So many steps must halve the residual or the estimate.
  };

  Correction(const Operator<T>& a, const Parts<T>& parts, ErrorEstimator<T>& estimator,
             Course<T>& course, const Array<const T>& b, const Array<T>& x);

  /// Changes x until the estimate passes, and returns whether it did. Then either the residual
  /// meets the target, or it is mostly x's rounding. Waits.
  bool run(const Rules& rules);

  const ErrorEstimate& estimate() const { return estimate_; }
  bool ran_out_of_patience() const { return ran_out_of_patience_; }

 private:
  void measure();
  void add_correction();
  bool is_residual_small(double target) const;
  double reduction_wanted(double target) const;
  Stop solve_for_error(double reduction, int64_t patience);

  const Operator<T>& a_;
  const Parts<T>& parts_;
  Krylov<T>& method_;
  ErrorEstimator<T>& estimator_;
  Course<T>& course_;
  Array<const T> b_;
  Array<T> x_, low_, work_;
  ErrorEstimate estimate_{};
  double of_rounded_ = 0, residual_ = 0;  // The norms for x, and for x + low.
  bool ran_out_of_patience_ = false;
};

}  // namespace cusk::detail
