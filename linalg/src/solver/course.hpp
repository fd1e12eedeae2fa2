#pragma once

#include <cstdint>
#include <functional>

#include <cusk/linalg/report.hpp>

#include "krylov/krylov.hpp"

namespace cusk::detail {

/// Watches the runs of one solve: counts their steps, keeps the history, tells the callback, and
/// ends a run that is getting nowhere.
template <class T>
class Course {
 public:
  struct Rules {
    int64_t limit;
    int64_t stall_window;  ///< A run has stalled after so many steps without a better residual.
    double norm_of_b;
    std::function<bool(const linalg::Progress&)> callback;

    /// Asked when a long stretch has not halved the residual.
    std::function<bool()> is_hopeless;
  };

  Course(Rules rules, double first_residual);

  /// Starts the method, and returns the reason for which it stopped: none at the limit, or when the
  /// callback cancels. Waits.
  Stop run(Krylov<T>& method, Goal goal);

  int64_t iterations() const { return std::ssize(history_) - 1; }
  bool is_at_limit() const { return iterations() == rules_.limit; }
  bool was_cancelled() const { return was_cancelled_; }

  /// The latest residual, by the method's recurrence.
  double estimate() const { return history_.back() * rules_.norm_of_b; }
  const std::vector<double>& history() const { return history_; }

 private:
  void tell_callback(double stretch_ms);

  Rules rules_;
  std::vector<double> history_;
  int64_t callback_stride_ = 1;
  int64_t next_callback_ = 1;
  bool was_cancelled_ = false;
};

}  // namespace cusk::detail
