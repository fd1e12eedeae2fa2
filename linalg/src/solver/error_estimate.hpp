#pragma once

#include "solver/setup.hpp"

namespace cusk::detail {

/// The most that x may be off, as a share of x, for a tolerance on the relative residual.
template <class T>
double error_bound_for(double tolerance) {
  return std::sqrt(std::max(tolerance, epsilon_of<T>));
}

struct ErrorEstimate {
  double size;    ///< The preconditioned residual, as a share of x in the worst subsystem.
  double enough;  ///< Up to this size, x meets the bound whatever the preconditioner misses.
  double error;   ///< For the report: the likely error if it passes, and else what it may be.

  /// Whether an unknown was judged by a larger scale than its neighbours', and so may be hidden.
  bool is_lenient = false;

  /// Whether `enough` was capped by the precision, and so assumes that no mode is slower than that.
  bool is_capped = false;

  bool passes() const { return size <= enough; }
};

/// Estimates x's error from its residual r.
///
/// The error is (M A)^-1 M r. How much (M A)^-1 amplifies shows in how slowly the method converges.
/// But a jump or a weak link in A adds modes that the method meets only at a far smaller residual,
/// so x passes only with a margin of A's contrast, unless M is known to see those modes.
template <class T>
class ErrorEstimator {
 public:
  /// `tolerance` is on the relative residual.
  ErrorEstimator(const Setup<T>& setup, const Parts<T>& parts, const Array<const T>& b,
                 double tolerance);

  /// Whether M r alone is a fair estimate: M is multigrid, or factors of this A.
  bool is_strong() const { return has_factors() || has_cycle(); }
  bool has_factors() const { return parts_.inverse && !setup_.has_old_preconditioner(); }

  /// Whether a correction should first show how much a weak M's residual is amplified.
  bool wants_measurement() const;

  /// Takes in a solve's relative residuals, and CG's condition estimate.
  void learn_from(const std::vector<double>& history, std::optional<double> condition);

  /// Takes in the correction that solved for the last estimate's residual.
  void learn_from(const Array<const T>& correction);

  /// The residual is where the method starts from. This zeroes it in the rows where it cannot
  /// matter, and overwrites the method's other vectors. Waits.
  ErrorEstimate operator()(const Array<const T>& x);

  /// For an x that the method has just reached: an estimate that passes, if the method's own last
  /// M r gives one. That spares a cycle. Overwrites the method's spare vector. Waits.
  std::optional<ErrorEstimate> from_last_step(const Array<const T>& x);

  /// Writes M r, of the last estimate.
  void write_preconditioned(const Array<T>& z) const;

  /// How much x changes, as a share of itself, for each share by which A's entries change at
  /// random. Up to `harmless` it may be overstated. Overwrites the method's vectors. Waits.
  double sensitivity(const Array<const T>& x, double harmless);

  /// The size against which each unknown's error is measured. Waits.
  Array<double> scales_of(const Array<const T>& x) const;

  /// A's contrast. Waits.
  double contrast();

 private:
  bool has_cycle() const { return parts_.choice.precond == linalg::Precond::amg; }
  bool has_own_m() const { return parts_.preconditioner || parts_.inverse; }
  const Operator<T>& a() const { return setup_.a().implementation(); }

  struct Margin {
    double factor;
    bool is_final;  // The subsystems would not lower it by much.
  };
  std::optional<Margin> margin_at_hand() const;
  const CycleFacts& cycle() const;
  const accuracy::Subsystems<T>& subsystems() const;
  double amplification() const;

  void precondition();
  bool probes_factors(const Array<const T>& x);
  ErrorEstimate estimate_for_matrix(const Array<const T>& x);
  ErrorEstimate estimate_by_subsystem(const Array<const T>& x);
  ErrorEstimate estimate_for_function(const Array<const T>& x);
  Array<double> errors(const Array<double>& row_sizes);
  double rounding_of_factors() const;
  double enough_for(const accuracy::Contrast& contrast) const;
  double deepest(double weakest_hold) const;
  ErrorEstimate judged(double size, double enough) const;

  const Setup<T>& setup_;
  const Parts<T>& parts_;
  const Krylov<T>& method_;
  Conditioning<T>& known_;
  Array<const T> b_;
  double bound_;
  accuracy::LeastScale least_scale_;
  std::optional<double> sensitivity_;  // For this x.
  std::shared_ptr<const SparseOperator<T>> matrix_;
  std::optional<Array<double>> probed_rows_;  // A function's.
  double factor_ = 1;                         // M r is this times the method's spare vector.
  double largest_error_ = 0;                  // Of the last estimate, if a measurement may follow.
};

}  // namespace cusk::detail
