#include "solver/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "operator/vector_kernels.hpp"
#include "solver/diagnosis.hpp"
#include "solver/stopwatch.hpp"

namespace cusk::detail {
namespace {

using linalg::Report;
using linalg::Status;

// A restart aims this far below the tolerance, so that the next check is not another near miss.
constexpr double restart_margin = 0.5;
// A restart that leaves more of the residual than this has met the limit set by rounding.
constexpr double least_progress = 0.9;
// CG may run for ever on a matrix that is not symmetric. That is looked into when this many
// iterations fail to halve the residual.
constexpr int64_t patience = 1000;
constexpr double callback_interval_ms = 100;

template <class T>
class Refinement {
 public:
  Refinement(Setup<T>& setup, const Array<const T>& b, const Array<T>& x)
      : setup_(setup),
        b_(b),
        x_(x),
        limit_(setup.options().maxiter.value_or(10 * b.size())),
        norms_(measure(x)),
        tolerance_(std::max(setup.options().rtol.value_or(default_rtol) * norms_.b,
                            setup.options().atol)) {}

  Report run() {
    if (!std::isfinite(norms_.b) || !std::isfinite(norms_.residual)) {
      return report(Status::not_finite, explain_non_finite_input<T>(setup_.a(), b_, x_));
    }
    if (norms_.b == 0) {
      x_.assign(T(0));
      return {.status = Status::converged};
    }
    bool caught_up = false;
    // Written so that a NaN cannot end the loop as converged.
    for (bool first = true; !(norms_.residual <= tolerance_); first = false) {
      if (iterations_ == limit_) return explain(Status::iteration_limit);
      const double before = norms_.residual;
      Status outcome = iterate(first ? tolerance_ : restart_margin * tolerance_);
      const bool interrupted = outcome == Status::iteration_limit || outcome == Status::cancelled;
      // Midway, CG's residual may be above the guess's although its error is smaller.
      if (!try_iterate(interrupted && first) && !interrupted) outcome = Status::not_finite;
      if (norms_.residual <= tolerance_) break;
      if (interrupted) return explain(outcome);

      if (!std::exchange(caught_up, true) && setup_.catch_up()) {
        norms_ = measure(x_);
      } else if (outcome != Status::converged) {
        return explain(outcome);
      } else if (norms_.residual > least_progress * before) {
        return explain(Status::stagnated);
      }
    }
    return report(Status::converged, "");
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  static constexpr double default_rtol = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8;

  // Leaves the residual where the method starts from.
  SystemNorms measure(const Array<const T>& x) {
    const Cg<T>& method = setup_.method();
    setup_.a().implementation().residual(x, b_, method.residual());
    return measure_system<T>(method.scratch(), b_, x, method.residual());
  }

  // Runs the method once, and returns what it claims.
  Status iterate(double target) {
    Cg<T>& method = setup_.method();
    // The true residual cannot follow the recurrence below the rounding of where it began.
    method.start(norms_.residual, std::max(target, epsilon * norms_.residual));
    const int64_t earlier = iterations_;
    double at_checkpoint = norms_.residual;
    for (int64_t checkpoint = patience;;) {
      const int64_t done = iterations_ - earlier;
      int64_t pause = std::min(limit_ - earlier, checkpoint);
      if (setup_.options().callback) pause = std::min(pause, done + callback_stride_);

      const Stopwatch stopwatch;
      const auto standing = method.advance_to(pause);
      iterations_ = earlier + standing.iterations;
      if (standing.stop != Stop::none) return status_of(standing.stop);
      if (iterations_ == limit_) return Status::iteration_limit;
      if (!tell_callback(standing.estimated_residual, stopwatch.elapsed_ms()))
        return Status::cancelled;

      if (standing.iterations == checkpoint) {
        if (standing.estimated_residual > 0.5 * at_checkpoint && asymmetry()) {
          return Status::not_positive_definite;
        }
        at_checkpoint = standing.estimated_residual;
        checkpoint += patience;
      }
    }
  }

  static Status status_of(Stop stop) {
    if (stop == Stop::target_reached) return Status::converged;
    return stop == Stop::not_finite ? Status::not_finite : Status::not_positive_definite;
  }

  bool tell_callback(double estimated_residual, double stretch_ms) {
    const auto& callback = setup_.options().callback;
    if (!callback) return true;
    if (stretch_ms < callback_interval_ms / 2)
      callback_stride_ = std::min(2 * callback_stride_, patience);
    return callback({iterations_, estimated_residual / norms_.b});
  }

  // Takes the method's iterate for x if its true residual is smaller, or on request if it is
  // finite.
  // Returns whether it is finite.
  bool try_iterate(bool even_if_larger) {
    const Array<T>& iterate = setup_.method().iterate_from(x_);
    const SystemNorms norms = measure(iterate);
    if (norms.residual < norms_.residual || (even_if_larger && std::isfinite(norms.residual))) {
      x_.assign(iterate);
      norms_ = norms;
    }
    return std::isfinite(norms.residual);
  }

  const std::optional<std::string>& asymmetry() {
    if (!std::exchange(symmetry_checked_, true)) asymmetry_ = explain_asymmetry(setup_.a());
    return asymmetry_;
  }

  Report explain(Status status) {
    switch (status) {
      case Status::iteration_limit:
        // In exact arithmetic CG needs no more iterations than there are rows.
        if (iterations_ >= b_.size() && asymmetry()) return report(status, *asymmetry_);
        return report(status,
                      fmt::format("the limit of {} iterations was reached; raise maxiter", limit_));
      case Status::stagnated:
        return report(status,
                      "rounding keeps the true residual above the tolerance, because A is "
                      "too ill-conditioned for this precision; raise rtol");
      case Status::not_positive_definite:
        return report(status, explain_indefiniteness(setup_.a(), setup_.method().residual()));
      case Status::not_finite:
        return report(status, asymmetry().value_or("a value overflowed or became NaN; A may be "
                                                   "singular, or badly scaled"));
      default: return report(status, "the callback cancelled the solve");
    }
  }

  Report report(Status status, std::string reason) const {
    return {.status = status,
            .iterations = iterations_,
            .relative_residual = norms_.residual / norms_.b,
            .reason = std::move(reason)};
  }

  Setup<T>& setup_;
  const Array<const T>& b_;
  const Array<T>& x_;
  int64_t limit_;
  SystemNorms norms_;  // Always those of x_.
  double tolerance_;
  int64_t iterations_ = 0;
  int64_t callback_stride_ = 1;
  bool symmetry_checked_ = false;
  std::optional<std::string> asymmetry_;
};

}  // namespace

template <class T>
Report refine(Setup<T>& setup, const Array<const T>& b, const Array<T>& x) {
  return Refinement<T>(setup, b, x).run();
}

#define CUSK_INSTANTIATE(T) \
  template Report refine(Setup<T>&, const Array<const T>&, const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
