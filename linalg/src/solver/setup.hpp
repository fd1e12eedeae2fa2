#pragma once

#include <memory>
#include <optional>

#include <cusk/linalg/preconditioner.hpp>

#include "krylov/krylov.hpp"
#include "operator/projection.hpp"
#include "precond/fixed_rows.hpp"
#include "solver/choice.hpp"

namespace cusk::detail {

/// All that is derived from A.
template <class T>
struct Parts {
  FastOperator<T> fast;
  Choice choice{};
  std::optional<linalg::Preconditioner<T>> preconditioner{};
  std::optional<FixedRows<T>> penalties{};

  /// Preconditioned from the right, their columns would stand out and stall the method.
  std::optional<FixedRows<T>> lone_rows{};

  std::optional<Projection<T>> projection{};

  // For least squares.
  std::optional<Adjoint<T>> adjoint{};
  std::optional<Array<T>> column_scales{};

  KrylovPointer<T> method{};
  int64_t recorded_generation = 0;  ///< The preconditioner's, when the method was made.

  struct Scales {
    double gain = 1;
    double norm_of_a = 0;  ///< For least squares: never above the 2-norm, and with the damping.
  };
  std::optional<Scales> scales{};
};

/// What a Solver keeps between solves.
template <class T>
class Setup {
 public:
  Setup(const linalg::LinearOperator<T>& a, linalg::SolverOptions options);

  /// If this throws, the next call of prepare() sets up again.
  void update(const linalg::LinearOperator<T>& a, bool keeps_preconditioner);

  /// Catches up with values written into A since the last update. Returns whether there may have
  /// been any: a dense matrix has no snapshot to compare with.
  bool catch_up();

  /// The parts, complete and ready for a solve, until the next of those calls.
  const Parts<T>& prepare();

  const linalg::LinearOperator<T>& a() const { return a_; }
  const linalg::SolverOptions& options() const { return options_; }
  double setup_ms() const { return setup_ms_; }
  bool has_old_preconditioner() const { return preconditioner_is_old_; }

  bool is_busy = false;  ///< In a solve or an update, which a callback must not start again.

 private:
  Change refresh();
  void refresh_square(Parts<T>& parts) const;
  void refresh_least_squares(Parts<T>& parts) const;
  const linalg::LinearOperator<T>* preconditioner(const Parts<T>& parts) const;
  void make_method(Parts<T>& parts) const;
  typename Parts<T>::Scales measure_scales(const Parts<T>& parts) const;

  linalg::LinearOperator<T> a_;
  linalg::SolverOptions options_;
  std::unique_ptr<Parts<T>> parts_;
  bool keeps_preconditioner_ = false;
  bool preconditioner_is_old_ = false;
  double setup_ms_ = 0;
};

}  // namespace cusk::detail
