#include "multigrid/recovery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace cusk::detail::amg {

void RebuildPolicy::note_set_up(bool is_fresh) {
  is_fresh_ = is_fresh;
  if (!is_fresh) return;
  fresh_pace_.reset();
  slowdown_.reset();
}

bool RebuildPolicy::take_rebuild() {
  if (!slowdown_) return false;
  rebuilds_.push_back(fmt::format(
      "Multigrid was set up anew, since its iterations had grown {:.1f} times", *slowdown_));
  slowdown_.reset();
  return true;
}

// Only the safe smoother's double precision can mend a cycle's rounding.
bool RebuildPolicy::can_recover(Failure failure) const {
  return !is_fresh_ || safety_ < (failure == Failure::imprecise ? SafetyLevel::safe_smoother
                                                                : SafetyLevel::plain_aggregates);
}

std::string RebuildPolicy::recover(Failure failure, bool is_symmetric) {
  // By the safety level that it leads to. Old levels are first set up anew as they were.
  constexpr std::array remedies{"it was set up anew for A's present values",
                                "it was strengthened with a sure bound on the spectrum",
                                "it was strengthened with l1-Jacobi smoothing in double precision",
                                "it was strengthened with unsmoothed aggregates"};
  // Only a symmetric matrix's spectrum is estimated.
  const SafetyLevel least = is_symmetric && failure != Failure::imprecise
                                ? SafetyLevel::safe_radius
                                : SafetyLevel::safe_smoother;
  if (is_fresh_) safety_ = std::max(least, static_cast<SafetyLevel>(static_cast<int>(safety_) + 1));
  return fmt::format("The multigrid cycle diverged or stalled, so {}",
                     remedies.at(is_fresh_ ? static_cast<int>(safety_) : 0));
}

std::vector<std::string> RebuildPolicy::conclude(const Feedback& feedback) {
  if (feedback.undoes_recovery) safety_ = safety_before_solve_;
  safety_before_solve_ = safety_;
  // A shorter solve says little about the pace.
  constexpr int64_t least_iterations = 4;
  constexpr double usual_pace = 3;
  if (feedback.iterations >= least_iterations && std::isfinite(feedback.digits) &&
      feedback.digits > 0) {
    const double pace = static_cast<double>(feedback.iterations) / feedback.digits;
    if (is_fresh_ && !fresh_pace_) fresh_pace_ = pace;
    const double slowdown = pace / fresh_pace_.value_or(usual_pace);
    if (!is_fresh_ && slowdown > rebuild_factor_) slowdown_ = slowdown;
  }
  return std::exchange(rebuilds_, {});
}

}  // namespace cusk::detail::amg
