#pragma once

#include "solver/setup.hpp"

namespace cusk::detail {

/// The most that x may be off, as a share of x, for a tolerance on the relative residual.
inline double error_bound_for(DType dtype, double tolerance) {
  return std::sqrt(std::max(tolerance, epsilon_for(dtype)));
}

struct ErrorEstimate {
  double size;    ///< The preconditioned residual, as a share of x in the worst subsystem.
  double enough;  ///< Up to this size, x meets the bound whatever the preconditioner misses.
  double error;   ///< For the report: the likely error if it passes, and else what it may be.

  /// Whether an unknown was judged by a larger scale than its neighbours', and so may be hidden.
  bool is_lenient = false;

  /// Whether A may have a mode that is too slow to show in the preconditioned residual.
  bool may_miss_a_mode = false;

  bool passes() const { return size <= enough; }
};

/// Estimates x's error from its residual r.
///
/// The error is (M A)^-1 M r. How much (M A)^-1 amplifies shows in how slowly the method converges.
/// But a jump or a weak link in A adds modes that the method meets only at a far smaller residual,
/// so x passes only with a margin of A's contrast, unless M is known to see those modes.
class ErrorEstimator {
 public:
  /// `tolerance` is on the relative residual.
  ErrorEstimator(const Setup& setup, const Parts& parts, const Vector& b, double tolerance);

  /// Whether M r alone is a fair estimate: M is multigrid, or factors of this A.
  bool is_strong() const { return has_factors() || has_levels(); }
  bool has_factors() const { return parts_.has_factors() && !setup_.has_old_preconditioner(); }

  /// Whether a correction should first show how much a weak M's residual is amplified.
  bool wants_measurement() const;

  /// Takes in a solve's relative residuals, and CG's condition estimate.
  void learn_from(const std::vector<double>& history, std::optional<double> condition);

  /// Takes in the correction that solved for the last estimate's residual.
  void learn_from(const Vector& correction);

  /// The residual is where the method starts from. This zeroes it in the rows where it cannot
  /// matter, and overwrites the method's other vectors. Waits.
  ErrorEstimate operator()(const Vector& x);

  /// For an x that the method has just reached: an estimate that passes, if the method's own last
  /// M r gives one. That spares a cycle. Overwrites the method's spare vector. Waits.
  std::optional<ErrorEstimate> from_last_step(const Vector& x);

  /// Writes M r, of the last estimate.
  void write_preconditioned(const Vector& z) const;

  /// How much x changes, as a share of itself, for each share by which A's entries change at
  /// random. Up to `harmless` it may be overstated. An unknown's scale is at least `of_neighbours`
  /// times the one that they give it. Overwrites the method's vectors. Waits.
  double sensitivity(const Vector& x, double harmless, double of_neighbours);

  /// The size against which each unknown's error is measured. Waits.
  Array<double> scales_of(const Vector& x) const;

  /// Whether A's contrast is so high that a mode at the level of rounding may be that of a jump,
  /// and not a null vector. Waits.
  bool has_jumps_below_rounding() const;

 private:
  bool has_levels() const { return parts_.strength() == Strength::multilevel; }
  bool is_coupled() const { return has_levels() && parts_.fitted->traits().is_coupled; }
  bool has_fitted_m() const { return parts_.fitted != nullptr; }
  const Operator& a() const { return setup_.a(); }

  struct Margin {
    double factor;
    bool is_final;  // The subsystems would not lower it by much.
  };
  std::optional<Margin> margin_at_hand() const;
  std::optional<Margin> margin_for_fields() const;
  bool discounts_stray_entries(const Margin& margin);
  double enough_with(const std::optional<Margin>& margin) const;
  const LevelFacts& levels() const;
  const accuracy::Subsystems& subsystems() const;
  double amplification() const;

  void precondition();
  bool probes_factors(const Vector& x);
  ErrorEstimate estimate_for_matrix(const Vector& x);
  ErrorEstimate estimate_with_margin(const Vector& x);
  ErrorEstimate estimate_by_field(const Vector& x);
  ErrorEstimate estimate_by_subsystem(const Vector& x);
  ErrorEstimate estimate_for_function(const Vector& x);
  Array<double> errors(const Array<double>& row_sizes);
  double rounding_of_factors() const;
  double enough_for(const accuracy::Contrast& contrast) const;
  bool may_miss_a_mode(double enough) const;
  double deepest(double weakest_hold) const;
  ErrorEstimate judged(double size, double enough) const;

  const Setup& setup_;
  const Parts& parts_;
  const Krylov& method_;
  Conditioning& known_;
  Vector b_;
  double epsilon_, bound_;
  accuracy::LeastScale least_scale_;
  std::optional<double> sensitivity_;  // For this x.
  SharedMatrix matrix_;
  std::optional<Array<double>> probed_rows_;  // A function's.
  double factor_ = 1;                         // M r is this times the method's spare vector.
  double largest_error_ = 0;                  // Of the last estimate, if a measurement may follow.
};

}  // namespace cusk::detail
