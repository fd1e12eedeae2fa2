#pragma once

#include <set>

#include "solver/attempt.hpp"

namespace cusk::detail {

/// Puts an earlier run's iterations and adjustments before the report's own.
void prepend(const linalg::Report& earlier, linalg::Report& report);

/// The policy after a failure: the order in which the automatic method makes its attempts. A method
/// that the caller has named gets just one.
class FallbackChain {
 public:
  FallbackChain(Setup& setup, const Vector& x)
      : setup_(setup), x_(x), is_last_(setup.options().method != linalg::Method::automatic) {}

  /// Before each attempt. Returns its stall limit.
  int64_t begin_attempt();

  /// Takes in an attempt, and returns whether it has set up another.
  bool moves_on(Outcome outcome, bool is_out_of_iterations);

  /// That of the best x, with the other attempts.
  linalg::Report take_report();

 private:
  void record(Outcome outcome, bool is_out_of_iterations);
  void take_refusals();
  bool set_up_next();
  void add_what_factors_showed(linalg::Report& report) const;

  Setup& setup_;
  const Vector& x_;
  bool is_last_;
  std::optional<Vector> guess_;  // What x was before an attempt with factors.
  std::optional<Vector> start_;  // What it was before one with a coupled kind.
  std::set<AttemptKind> tried_;
  std::vector<linalg::Attempt> attempts_;
  std::optional<linalg::Report> latest_;     // That of x.
  std::optional<linalg::Report> discarded_;  // For want of any other.
  std::ptrdiff_t latest_place_ = 0;          // Among the attempts.
  std::optional<AttemptKind> slow_;
  bool wants_minres_ = false;
  bool has_used_factors_ = false;
  bool is_over_ = false;
};

}  // namespace cusk::detail
