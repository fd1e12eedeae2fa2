#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cusk/linalg/report.hpp>

#include "precond/approximation.hpp"

namespace cusk::detail {

/// Decides when a solver's multigrid is set up anew, and how cautiously.
class Upkeep {
 public:
  Caution caution() const { return caution_; }
  bool is_fresh() const { return is_fresh_; }

  /// After each set-up or update of the preconditioner.
  void note_setup(bool is_fresh);

  /// After a solve.
  void watch(const linalg::Report& report, double rebuild_factor);

  /// Whether the levels have aged enough to be set up anew, as the caller then does.
  bool take_rebuild();

  /// The caller sets up anew after strengthen(), with at least that caution unless the levels are
  /// old.
  bool can_strengthen(Caution most) const { return !is_fresh_ || caution_ < most; }
  void strengthen(Caution least);

  /// After a solve that strengthening did not save, which shows that the cycle was not at fault.
  void go_back_to(Caution caution) { must_go_back_ = std::exchange(caution_, caution) != caution; }
  bool take_going_back() { return std::exchange(must_go_back_, false); }

  /// For another matrix.
  void forget_failures() { caution_ = Caution::none; }

  std::vector<std::string> take_adjustments() { return std::exchange(adjustments_, {}); }

 private:
  Caution caution_ = Caution::none;
  bool is_fresh_ = true;
  bool must_go_back_ = false;
  std::optional<double> fresh_pace_;  // Iterations for each digit.
  std::optional<double> growth_;      // Of that, once it is too much.
  std::vector<std::string> adjustments_;
};

}  // namespace cusk::detail
