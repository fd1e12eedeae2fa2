#include "solver/monitor.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"

namespace cusk::detail {
namespace {

constexpr int64_t stretch = Iteration::longest_stretch;
constexpr double callback_interval_ms = 100;

}  // namespace

Monitor::Monitor(Rules rules, double first_residual)
    : rules_(std::move(rules)), history_{first_residual / rules_.norm_of_b} {}

Stop Monitor::run(Krylov& method, Goal goal, int64_t stall_window, int64_t stall_limit) {
  const int64_t earlier = iterations();
  goal.limit = rules_.limit - earlier;
  method.start(goal);
  start_ = best_ = goal.norm / rules_.norm_of_b;
  steps_to_best_ = 0;
  double at_checkpoint = start_;
  StallTest halving(stall_limit, start_);
  for (int64_t checkpoint = stretch, done = 0;;) {
    const int64_t pause = has_callback_ ? std::max(next_callback_ - earlier, done + 1) : checkpoint;
    const Stopwatch stopwatch;
    method.advance_to(std::min({pause, checkpoint, halving.next_review(), goal.limit}));
    take_log(method, done);
    done = method.state().iterations;

    const Stop stop = method.state().stop;
    if (is_at_limit() || (stop != Stop::none && stop != Stop::restart)) return stop;
    if (has_callback_ && iterations() >= next_callback_) tell_callback(stopwatch.elapsed_ms());
    if (was_cancelled_) return Stop::none;
    if (stop != Stop::none) return stop;
    if (halving.has_stalled(done, best_)) return Stop::stalled;
    if (done < checkpoint) continue;
    if (done - steps_to_best_ > stall_window) return Stop::stalled;
    if (history_.back() > 0.5 * at_checkpoint && rules_.is_hopeless()) return Stop::stalled;
    at_checkpoint = history_.back();
    checkpoint += stretch;
  }
}

void Monitor::repeat_up_to_best(Krylov& method, Goal goal) const {
  goal.limit = steps_to_best_;
  method.start(goal);
  for (int64_t done = 0; done < goal.limit && method.state().stop == Stop::none;) {
    method.advance_to(std::min(done + stretch, goal.limit));
    done = method.state().iterations;
  }
}

void Monitor::take_log(const Krylov& method, int64_t first) {
  for (int64_t step = first; step < method.state().iterations; ++step) {
    history_.push_back(method.estimate(method.log()[step]) / rules_.norm_of_b);
    if (history_.back() < 0.99 * best_) {
      best_ = history_.back();
      steps_to_best_ = step + 1;
    }
  }
}

void Monitor::tell_callback(double stretch_ms) {
  if (rules_.space.largest(stretch_ms) < callback_interval_ms / 2) {
    callback_stride_ = std::min(2 * callback_stride_, stretch);
  }
  next_callback_ = iterations() + callback_stride_;
  was_cancelled_ =
      rules_.space.any(rules_.callback && !rules_.callback({iterations(), history_.back()}));
}

}  // namespace cusk::detail
