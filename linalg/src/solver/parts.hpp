#pragma once

#include <memory>
#include <optional>

#include "direct/inverse.hpp"
#include "krylov/krylov.hpp"
#include "operator/adjoint.hpp"
#include "operator/projection.hpp"
#include "precond/state.hpp"
#include "solver/choice.hpp"

namespace cusk::detail {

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
  std::optional<Array<T>> column_scales{};

  KrylovPointer<T> method{};
  int64_t recorded_generation = 0;  ///< The preconditioner's, when the method was made.
  mutable bool has_had_guess = false;

  struct Scales {
    double gain = 1;
    double norm_of_a = 0;  ///< For least squares: never above the 2-norm, and with the damping.
  };
  std::optional<Scales> scales{};
};

/// Overwrites the method's vectors. Waits.
template <class T>
typename Parts<T>::Scales measure_scales(const Parts<T>& parts, double damp);

/// Ours, the factors, or the user's.
template <class T>
std::optional<linalg::LinearOperator<T>> preconditioner_of(const Parts<T>& parts,
                                                           const linalg::SolverOptions& options);

/// Makes the chosen method from the other parts, and records it. If this throws, there is none.
template <class T>
void make_method(Parts<T>& parts, const linalg::LinearOperator<T>& a,
                 const linalg::SolverOptions& options);

}  // namespace cusk::detail
