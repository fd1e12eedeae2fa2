#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include <cusk/linalg/report.hpp>

#include "krylov/krylov.hpp"

namespace cusk::detail {

/// Tells when a residual is not halved within so many steps.
class StallTest {
 public:
  StallTest(int64_t stall_limit, double first_residual)
      : stall_limit_(stall_limit), next_review_(stall_limit), residual_(first_residual) {}

  /// The count of steps from which has_stalled() looks at the residual again.
  int64_t next_review() const { return next_review_; }

  bool has_stalled(int64_t steps, double residual) {
    if (steps < next_review_) return false;
    next_review_ = steps + stall_limit_;
    return residual > 0.5 * std::exchange(residual_, residual);
  }

 private:
  int64_t stall_limit_, next_review_;
  double residual_;  // At the last review.
};

/// Watches the runs of one solve: counts their steps, keeps the history, tells the callback, and
/// ends a run that is getting nowhere.
class Monitor {
 public:
  struct Rules {
    int64_t limit;
    double norm_of_b;
    std::function<bool(const linalg::Progress&)> callback;

    /// Asked when a long stretch has not halved the residual.
    std::function<bool()> is_hopeless;

    Space space;
  };

  Monitor(Rules rules, double first_residual);

  /// Starts the method, and returns the reason for which it stopped: none at the limit, or when the
  /// callback cancels. It has stalled after `stall_window` steps without a better residual, or
  /// after `stall_limit` steps that have not halved the best one. Waits.
  Stop run(Krylov& method, Goal goal, int64_t stall_window, int64_t stall_limit);

  /// Whether the last run halved the residual, and then lost that again.
  bool passed_by_better() const { return best_ < 0.5 * start_ && !(history_.back() <= 2 * best_); }

  /// Runs the same again, from the same residual. Those steps are not counted.
  void repeat_up_to_best(Krylov& method, Goal goal) const;

  /// Counts a step that was taken outside the method.
  void count_step(double residual) { history_.push_back(residual / rules_.norm_of_b); }

  int64_t iterations() const { return std::ssize(history_) - 1; }
  bool is_at_limit() const { return iterations() == rules_.limit; }
  bool was_cancelled() const { return was_cancelled_; }
  bool is_stopped() const { return is_at_limit() || was_cancelled_; }

  /// The latest residual, by the method's recurrence.
  double estimate() const { return history_.back() * rules_.norm_of_b; }
  const std::vector<double>& history() const { return history_; }

 private:
  void take_log(const Krylov& method, int64_t first);
  void tell_callback(double stretch_ms);

  Rules rules_;
  std::vector<double> history_;
  double start_ = 0, best_ = 0;  // Relative residuals of the last run.
  int64_t steps_to_best_ = 0;
  int64_t callback_stride_ = 1;
  int64_t next_callback_ = 1;
  bool has_callback_ = rules_.space.any(rules_.callback != nullptr);  // On any rank.
  bool was_cancelled_ = false;
};

}  // namespace cusk::detail
