#pragma once

#include <memory>
#include <optional>

#include "accuracy/subsystems.hpp"
#include "direct/inverse.hpp"
#include "krylov/krylov.hpp"
#include "operator/adjoint.hpp"
#include "operator/projection.hpp"
#include "precond/state.hpp"
#include "solver/choice.hpp"

namespace cusk::detail {

/// Of a least-squares problem whose columns are scaled to unit norm.
struct Rank {
  bool is_full;
  double least_singular_value;  ///< Of those above zero, estimated from below.
};

/// What the error estimate has learnt about A's present values.
template <class T>
struct Conditioning {
  bool is_dominant = false;
  std::optional<amg::RowSurvey> rows{};

  // These are found at their first use.
  std::optional<CycleFacts> cycle{};
  std::optional<accuracy::Subsystems<T>> subsystems{};
  std::optional<Rank> rank{};

  std::optional<double> sensitivity{};  ///< As the factors have shown it for some x.

  /// The most that solves have shown the error to be, over the preconditioned residual.
  double amplification = 0;
  bool has_measured_amplification = false;  ///< By solving for an error.

  /// Whether the method has led a displaced x back, and so reaches A's slowest modes.
  bool reaches_slow_modes = false;
};

/// All that is derived from A.
template <class T>
struct Parts {
  FastOperator<T> fast;
  Choice choice{};
  std::shared_ptr<PreconditionerState<T>> preconditioner{};
  std::shared_ptr<Inverse<T>> inverse{};  ///< For the direct method.
  std::optional<FixedRows<T>> penalties{};

  /// Preconditioned from the right, their columns would stand out and stall the method.
  std::optional<FixedRows<T>> lone_rows{};

  std::optional<Projection<T>> projection{};

  // For least squares.
  std::optional<Adjoint<T>> adjoint{};
  std::optional<Array<T>> column_scales{};  ///< Those that the method applies.

  /// Where the solver decides for itself whether to apply them. Zero for an empty column.
  std::optional<Array<T>> inverse_column_norms{};
  double span_of_column_norms = 1;

  KrylovPointer<T> method{};
  int64_t recorded_generation = 0;  ///< See generation_of.
  mutable bool has_had_guess = false;

  struct Scales {
    double gain = 1;
    double norm_of_a = 0;  ///< For least squares: never above the 2-norm, and with the damping.
  };
  std::optional<Scales> scales{};
  mutable Conditioning<T> conditioning{};
};

/// Overwrites the method's vectors. Waits.
template <class T>
typename Parts<T>::Scales measure_scales(const Parts<T>& parts, double damp);

/// Ours, the factors, or the user's.
template <class T>
std::optional<linalg::LinearOperator<T>> preconditioner_of(const Parts<T>& parts,
                                                           const linalg::SolverOptions& options);

/// Changes when a recording of the method has gone out of date. A matrix has a snapshot instead.
template <class T>
int64_t generation_of(const linalg::LinearOperator<T>& a,
                      const std::optional<linalg::LinearOperator<T>>& m) {
  const int64_t of_a = a.implementation().is_function() ? a.implementation().generation() : 0;
  return of_a + (m ? m->implementation().generation() : 0);
}

/// Makes the chosen method from the other parts, and records it. If this throws, there is none.
template <class T>
void make_method(Parts<T>& parts, const linalg::LinearOperator<T>& a,
                 const linalg::SolverOptions& options);

}  // namespace cusk::detail
