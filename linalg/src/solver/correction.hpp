#pragma once

#include "solver/error_estimate.hpp"
#include "solver/monitor.hpp"

namespace cusk::detail {

/// Iterative refinement in doubled precision (J. Demmel and others, "Error Bounds from
/// Extra-Precise Iterative Refinement", 2006). x gains a second word, so the residual can fall
/// below what rounding x would leave, and there show errors that it otherwise hides.
class Correction {
 public:
  struct Rules {
    double target;        ///< The residual that is small enough, if rounding x allows it.
    int64_t stall_limit;  ///< So many steps must halve the residual or the estimate.
  };

  Correction(const Operator& a, const Parts& parts, ErrorEstimator& estimator, Monitor& monitor,
             const Vector& b, const Vector& x);

  /// Changes x until the estimate passes, and returns whether it did. Then either the residual
  /// meets the target, or x's rounding is all that keeps it from that. Waits.
  bool run(const Rules& rules);

  const ErrorEstimate& estimate() const { return estimate_; }
  bool has_stalled() const { return has_stalled_; }

 private:
  void measure();
  void add_correction();
  bool is_residual_small(double target) const;
  double reduction_wanted(double target) const;
  Stop solve_for_error(double reduction, int64_t stall_limit);

  const Operator& a_;
  const Parts& parts_;
  Krylov& method_;
  ErrorEstimator& estimator_;
  Monitor& monitor_;
  const Vector& b_;
  const Vector& x_;
  Vector low_, work_;
  ErrorEstimate estimate_{};
  double of_rounded_ = 0, residual_ = 0;  // The norms for x, and for x + low.
  bool has_stalled_ = false;
};

}  // namespace cusk::detail
