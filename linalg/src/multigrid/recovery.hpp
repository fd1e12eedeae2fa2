#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail::amg {

/// How much speed a cycle gives up to be sure of converging. Each includes those before it.
enum class SafetyLevel : std::uint8_t { none, safe_radius, safe_smoother, plain_aggregates };

/// Decides when the levels are set up anew, and how safely.
class RebuildPolicy {
 public:
  explicit RebuildPolicy(double rebuild_factor) : rebuild_factor_(rebuild_factor) {}

  SafetyLevel safety() const { return safety_; }

  /// After each set-up, which is fresh unless it has kept the coarsening of earlier values.
  void note_set_up(bool is_fresh);

  /// Whether solves have slowed down too much. After take_rebuild(), the caller sets up anew.
  bool has_aged() const { return slowdown_.has_value(); }
  bool take_rebuild();

  /// The caller sets up anew after recover(), which returns a sentence for the report.
  bool can_recover(Failure failure) const;
  std::string recover(Failure failure, bool is_symmetric);

  /// After a solve, which may take back the safety that it has added. Returns a sentence on each
  /// rebuild since the last.
  std::vector<std::string> conclude(const Feedback& feedback);

 private:
  double rebuild_factor_;
  SafetyLevel safety_ = SafetyLevel::none;
  SafetyLevel safety_before_solve_ = SafetyLevel::none;
  bool is_fresh_ = true;
  std::optional<double> fresh_pace_;  // Iterations for each digit, with fresh levels.
  std::optional<double> slowdown_;    // Of the pace, once it passes the rebuild factor.
  std::vector<std::string> rebuilds_;
};

}  // namespace cusk::detail::amg
