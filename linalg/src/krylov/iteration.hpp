#pragma once

#include "base/scalars.hpp"

namespace cusk::detail {

enum class Stop : std::int32_t {
  none,
  target_reached,
  restart,  ///< GMRES has filled its basis.
  stalled,
  breakdown,
  singular,  ///< The residual lies in A's null space.
  indefinite_matrix,
  indefinite_preconditioner,
  not_finite,
};

struct LogEntry {
  double residual_squared;
  double alpha, beta;  ///< CG's, for its estimate of the spectrum.
};

/// An iteration's progress. It lives on the device, and masks all updates once `running` is zero,
/// so the result does not depend on how often the host looks.
struct Iteration {
  /// A loop's body takes at most this many steps.
  static constexpr int longest_period = 16;
  static constexpr int longest_stretch = 1000;

  int looping;  ///< First, for Loop. A pause ends the loop but masks nothing.
  int running;
  Stop stop;
  int logged;  ///< The entries since the last pause.
  int64_t count;
  int64_t limit;
  int64_t pause_at;
  double target_squared;
  double gain;  ///< A power of two that products include, to bring A's norm near one.

  /// The next product is y = factor gain A x - keep y, and it leaves its sums here.
  struct Product {
    double factor, keep;
    Complex<double> dot;
    double squared;
  } product;

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): device code
  LogEntry log[longest_stretch + longest_period];

  CUSK_HOST_DEVICE void halt(Stop cause) {
    stop = cause;
    running = looping = 0;
  }

  /// Ends a step, whose residual by the recurrence is given. `trouble` counts only if that is short
  /// of the target.
  CUSK_HOST_DEVICE void count_step(double residual_squared, Stop trouble = Stop::none) {
    if (!std::isfinite(residual_squared)) trouble = Stop::not_finite;
    if (residual_squared <= target_squared) trouble = Stop::target_reached;
    const int64_t steps = count + 1;
    const bool goes_on = trouble == Stop::none && steps < limit;
    looping = goes_on && steps < pause_at ? 1 : 0;
    running = goes_on ? 1 : 0;
    stop = trouble;
    count = steps;
    log[logged++].residual_squared = residual_squared;
  }

  template <class W>
  CUSK_HOST_DEVICE W product_dot() const {
    if constexpr (is_complex<W>) {
      return product.dot;
    } else {
      return product.dot.re;
    }
  }
};

CUSK_HOST_DEVICE Stop unless_positive(double value, Stop cause) {
  if (!std::isfinite(value)) return Stop::not_finite;
  return value > 0 ? Stop::none : cause;
}

/// A residual that began near one and has grown past 1 / epsilon has lost every digit.
template <class K>
CUSK_HOST_DEVICE bool has_diverged(double residual_squared) {
  return residual_squared * epsilon_of<K> * epsilon_of<K> > 1;
}

}  // namespace cusk::detail
