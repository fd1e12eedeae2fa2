#pragma once

#include <optional>

#include <cusk/linalg/options.hpp>

#include "krylov/cg.hpp"

namespace cusk::detail {

/// What a Solver keeps between solves: A, the choices made for it, and the method's memory.
template <class T>
class Setup {
 public:
  Setup(const linalg::LinearOperator<T>& a, linalg::SolverOptions options);

  /// If this throws, the next call of method() sets up again.
  void update(const linalg::LinearOperator<T>& a);

  /// Catches up with values written into A since the last update. Returns whether there were any.
  bool catch_up();

  Cg<T>& method();

  const linalg::LinearOperator<T>& a() const { return a_; }
  const linalg::SolverOptions& options() const { return options_; }
  linalg::Precond precond() const { return precond_; }
  double setup_ms() const { return setup_ms_; }

 private:
  struct Parts {
    FastOperator<T> fast;
    std::optional<Array<T>> inverse_diagonal;
    Cg<T> cg;
  };

  void build();
  Change refresh();
  linalg::Precond choose_precond(const std::optional<Array<T>>& inverse_diagonal) const;

  linalg::LinearOperator<T> a_;
  linalg::SolverOptions options_;
  linalg::Precond precond_ = linalg::Precond::none;
  std::optional<Parts> parts_;
  double setup_ms_ = 0;
};

}  // namespace cusk::detail
