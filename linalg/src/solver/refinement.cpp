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
    if (residual_may_underflow()) {
      return report(Status::stagnated,
                    "b is so small that its residual would underflow; scale it up");
    }
    // Written so that a NaN cannot end the loop as converged.
    while (!(norms_.residual <= tolerance_)) {
      const auto failure = iterations_ == limit_ ? Status::iteration_limit : improve();
      if (failure) return explain(*failure);
    }
    return report(Status::converged, "");
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  static constexpr double default_rtol = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8;

  bool residual_may_underflow() const {
    const double floor = std::sqrt(b_.size()) * std::numeric_limits<Real<T>>::denorm_min();
    return tolerance_ < 1000 * floor && epsilon * epsilon * norms_.b < floor;
  }

  // Runs the method once and checks its iterate. Returns a status if it is no use going on.
  std::optional<Status> improve() {
    const bool first = iterations_ == 0;
    const double before = norms_.residual;
    const Status claim = run_method(first ? tolerance_ : restart_margin * tolerance_);
    const Array<T> iterate = setup_.method().iterate_from(x_);
    const SystemNorms checked = measure(iterate);

    const bool interrupted = claim == Status::iteration_limit || claim == Status::cancelled;
    const bool on_course =
        interrupted && std::abs(checked.residual - estimate_) <= 0.01 * estimate_;
    // Midway, CG's residual may be above the guess's although its error is smaller.
    if (checked.residual < before || (first && on_course)) {
      x_.assign(iterate);
      norms_ = checked;
    }
    if (norms_.residual <= tolerance_) return std::nullopt;
    if (on_course || claim == Status::cancelled) return claim;

    if (!std::exchange(caught_up_, true) && setup_.catch_up()) {
      // Those iterations went to a matrix that is no longer A.
      iterations_ = 0;
      norms_ = measure(x_);
      return std::nullopt;
    }
    if (!std::isfinite(checked.residual)) return Status::not_finite;
    if (claim != Status::converged) return claim;
    return norms_.residual > least_progress * before ? std::optional(Status::stagnated)
                                                     : std::nullopt;
  }

  // Leaves the residual where the method starts from.
  SystemNorms measure(const Array<const T>& x) {
    const Cg<T>& method = setup_.method();
    setup_.a().implementation().residual(x, b_, method.residual());
    return measure_system<T>(method.scratch(), b_, x, method.residual());
  }

  // Returns what the method claims.
  Status run_method(double target) {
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
      estimate_ = standing.estimated_residual;
      if (standing.stop != Stop::none) return status_of(standing.stop);
      if (iterations_ == limit_) return Status::iteration_limit;
      if (!tell_callback(stopwatch.elapsed_ms())) return Status::cancelled;

      if (standing.iterations == checkpoint) {
        if (estimate_ > 0.5 * at_checkpoint && asymmetry()) {
          return Status::not_positive_definite;
        }
        at_checkpoint = estimate_;
        checkpoint += patience;
      }
    }
  }

  static Status status_of(Stop stop) {
    if (stop == Stop::target_reached) return Status::converged;
    return stop == Stop::not_finite ? Status::not_finite : Status::not_positive_definite;
  }

  bool tell_callback(double stretch_ms) {
    const auto& callback = setup_.options().callback;
    if (!callback) return true;
    if (stretch_ms < callback_interval_ms / 2) {
      callback_stride_ = std::min(2 * callback_stride_, patience);
    }
    return callback({iterations_, estimate_ / norms_.b});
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
                      fmt::format("the limit of {} iterations, maxiter, was reached", limit_));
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
  double estimate_ = 0;  // The residual of the method's latest iterate, by its recurrence.
  bool caught_up_ = false;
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
