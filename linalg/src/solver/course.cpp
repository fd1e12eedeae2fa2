#include "solver/course.hpp"

#include <algorithm>

#include "solver/stopwatch.hpp"

namespace cusk::detail {
namespace {

constexpr int64_t stretch = Iteration::longest_stretch;
constexpr double callback_interval_ms = 100;

}  // namespace

template <class T>
Course<T>::Course(Rules rules, double first_residual)
    : rules_(std::move(rules)), history_{first_residual / rules_.norm_of_b} {}

template <class T>
Stop Course<T>::run(Krylov<T>& method, Goal goal, int64_t stall_window, int64_t patience) {
  const int64_t earlier = iterations();
  goal.limit = rules_.limit - earlier;
  method.start(goal);
  start_ = best_ = goal.norm / rules_.norm_of_b;
  steps_to_best_ = 0;
  double at_checkpoint = start_;
  double best_at_review = start_;
  for (int64_t checkpoint = stretch, review = patience, done = 0;;) {
    const int64_t pause = has_callback_ ? std::max(next_callback_ - earlier, done + 1) : checkpoint;
    const Stopwatch stopwatch;
    method.advance_to(std::min({pause, checkpoint, review, goal.limit}));
    take_log(method, done);
    done = method.standing().iterations;

    const Stop stop = method.standing().stop;
    if (is_at_limit() || (stop != Stop::none && stop != Stop::cycle_full)) return stop;
    if (has_callback_ && iterations() >= next_callback_) tell_callback(stopwatch.elapsed_ms());
    if (was_cancelled_) return Stop::none;
    if (stop != Stop::none) return stop;
    if (done >= review && best_ > 0.5 * std::exchange(best_at_review, best_)) return Stop::stalled;
    review = done - done % patience + patience;
    if (done < checkpoint) continue;
    if (done - steps_to_best_ > stall_window) return Stop::stalled;
    if (history_.back() > 0.5 * at_checkpoint && rules_.is_hopeless()) return Stop::stalled;
    at_checkpoint = history_.back();
    checkpoint += stretch;
  }
}

template <class T>
void Course<T>::repeat_up_to_best(Krylov<T>& method, Goal goal) const {
  goal.limit = steps_to_best_;
  method.start(goal);
  for (int64_t done = 0; done < goal.limit && method.standing().stop == Stop::none;) {
    method.advance_to(std::min(done + stretch, goal.limit));
    done = method.standing().iterations;
  }
}

template <class T>
void Course<T>::take_log(const Krylov<T>& method, int64_t first) {
  for (int64_t step = first; step < method.standing().iterations; ++step) {
    history_.push_back(method.estimate(method.log()[step]) / rules_.norm_of_b);
    if (history_.back() < 0.99 * best_) {
      best_ = history_.back();
      steps_to_best_ = step + 1;
    }
  }
}

template <class T>
void Course<T>::tell_callback(double stretch_ms) {
  if (rules_.space.largest(stretch_ms) < callback_interval_ms / 2) {
    callback_stride_ = std::min(2 * callback_stride_, stretch);
  }
  next_callback_ = iterations() + callback_stride_;
  was_cancelled_ =
      rules_.space.any(rules_.callback && !rules_.callback({iterations(), history_.back()}));
}

#define CUSK_INSTANTIATE(T) template class Course<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
