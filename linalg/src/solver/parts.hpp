#pragma once

#include <memory>
#include <optional>

#include "base/projection.hpp"
#include "operator/adjoint.hpp"
#include "operator/fixed_rows.hpp"
#include "solver/accuracy/connectivity.hpp"
#include "solver/accuracy/subsystems.hpp"
#include "solver/choice.hpp"

namespace cusk::detail {

/// Of a least-squares problem whose columns are scaled to unit norm.
struct Rank {
  bool is_full;
  double least_singular_value;  ///< Of those above zero, estimated from below.
};

/// What the error estimate has learnt about A's present values.
struct Conditioning {
  bool is_dominant = false;
  std::optional<RowSurvey> rows{};

  // These are found at their first use.
  std::optional<LevelFacts> levels{};
  std::optional<accuracy::Connectivity> connectivity{};
  std::optional<accuracy::Subsystems> subsystems{};
  std::optional<Rank> rank{};

  std::optional<double> sensitivity{};  ///< As the factors have shown it for some x.

  /// The most that solves have shown the error to be, over the preconditioned residual.
  double amplification = 0;
  bool has_measured_amplification = false;  ///< By solving for an error.

  /// Whether the method has led a displaced x back, and so reaches A's slowest modes.
  bool reaches_slow_modes = false;
};

/// All that a solver derives from A.
struct Parts {
  FastOperator fast;
  Choice choice{};

  /// The solver's own. For the direct method, that is the LU factors.
  std::shared_ptr<PreconditionerNode> preconditioner{};

  /// The one that was made from A: the solver's own, or else the user's M if that was. The error
  /// estimate trusts only this one, and only this one is strengthened after a failure.
  std::shared_ptr<PreconditionerNode> fitted{};
  std::optional<std::uint64_t> fingerprint{};  ///< A's, if M is a Preconditioner.

  std::optional<FixedRows> penalties{};

  /// Preconditioned from the right, their columns would stand out and stall the method.
  std::optional<FixedRows> lone_rows{};

  std::optional<Projection> projection{};

  // For least squares.
  std::optional<Adjoint> adjoint{};
  std::optional<Vector> column_scales{};  ///< Those that the method applies.

  /// Where the solver decides for itself whether to apply them. Zero for an empty column.
  std::optional<Vector> inverse_column_norms{};
  double span_of_column_norms = 1;

  KrylovPointer method{};
  int64_t recorded_generation = 0;  ///< See generation_of.

  struct Scales {
    double gain = 1;
    double norm_of_a = 0;  ///< For least squares: never above the 2-norm, and with the damping.
  };
  std::optional<Scales> scales{};
  mutable Conditioning conditioning{};

  Strength strength() const { return fitted ? fitted->traits().strength : Strength::weak; }
  bool has_factors() const { return strength() == Strength::exact; }
};

/// Overwrites the method's vectors. Waits.
Parts::Scales measure_scales(const Parts& parts, double damp);

/// Changes when a recording of the method has gone out of date. A matrix has a packed copy instead.
int64_t generation_of(const Parts& parts, const Operator& a, const linalg::SolverOptions& options);

/// Makes the chosen method from the other parts, and records it. If this throws, there is none.
void make_method(Parts& parts, const Operator& a, const linalg::SolverOptions& options);

/// Brings what least squares needs beside the method up to date. Drops the method if that changes.
void refresh_column_scales(Parts& parts, const Operator& a, const linalg::SolverOptions& options,
                           bool keeps_scales);

}  // namespace cusk::detail
