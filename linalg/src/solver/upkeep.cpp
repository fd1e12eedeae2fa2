#include "solver/upkeep.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace cusk::detail {

void Upkeep::note_setup(bool is_fresh) {
  is_fresh_ = is_fresh;
  if (!is_fresh) return;
  fresh_pace_.reset();
  growth_.reset();
}

void Upkeep::watch(const linalg::Report& report, double rebuild_factor) {
  // A shorter solve says little about the pace.
  constexpr int64_t least_iterations = 4;
  const double digits = std::log10(report.history.front() / report.history.back());
  if (report.iterations < least_iterations || !std::isfinite(digits) || digits <= 0) return;
  const double pace = static_cast<double>(report.iterations) / digits;
  if (is_fresh_ && !fresh_pace_) fresh_pace_ = pace;
  constexpr double usual_pace = 3;
  const double growth = pace / fresh_pace_.value_or(usual_pace);
  if (!is_fresh_ && growth > rebuild_factor) growth_ = growth;
}

bool Upkeep::take_rebuild() {
  if (!growth_) return take_going_back();
  adjustments_.push_back(fmt::format(
      "Multigrid was set up anew, since its iterations had grown {:.1f} times", *growth_));
  growth_.reset();
  return true;
}

void Upkeep::strengthen(Caution least) {
  // By the caution that it leads to.
  constexpr std::array remedies{"it was set up anew for A's present values",
                                "it was strengthened with a sure bound on the spectrum",
                                "it was strengthened with l1-Jacobi smoothing in double precision",
                                "it was strengthened with unsmoothed aggregates",
                                "the solve went on without it"};
  if (is_fresh_) caution_ = std::max(least, static_cast<Caution>(static_cast<int>(caution_) + 1));
  adjustments_.push_back(fmt::format("The multigrid cycle diverged or stalled, so {}",
                                     remedies.at(is_fresh_ ? static_cast<int>(caution_) : 0)));
}

}  // namespace cusk::detail
