#pragma once

#include <memory>
#include <utility>

#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/options.hpp>
#include <cusk/linalg/report.hpp>

namespace cusk::detail {
class Setup;
}

namespace cusk::linalg {

/// Solves A x = b for any number of b. One thread at a time may use it.
template <detail::Scalar T>
class Solver {
 public:
  using value_type = T;

  /// Keeps a handle to A, chooses what the options leave open, and sets up. Waits.
  explicit Solver(const LinearOperator<T>& a, SolverOptions options = {});

  ~Solver();
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;

  /// x is the starting guess, and then the solution. Both are vectors, or have one in each column,
  /// and b may overlap x. Waits.
  ///
  /// Failing to converge is a status, not an exception. x is then the best one checked, and so
  /// never worse than the guess.
  template <ArrayLikeOf<T> B>
  Report solve(B&& b, const Array<T>& x, const SolveOptions& options = {}) {
    return solve_evaluated(std::forward<B>(b).eval(), x, options);
  }

  /// Takes new values, or another matrix. With an unchanged pattern, all memory and all symbolic
  /// work are reused. It leaves an M of your own alone. Waits.
  void update(const LinearOperator<T>& a, const UpdateOptions& options = {});

  /// Of the solver's own preconditioner.
  Hierarchy hierarchy() const;

  /// A's inverse as an operator, which shares this solver and sees its updates. Each product is a
  /// solve from zero. One that fails throws LinAlgError, unless it stops at a `maxiter` that the
  /// options give.
  operator LinearOperator<T>() const;

 private:
  Report solve_evaluated(const Array<const T>& b, const Array<T>& x, const SolveOptions& options);
  const std::shared_ptr<detail::Setup>& setup() const;

  std::shared_ptr<detail::Setup> setup_;
};

template <class Matrix>
Solver(Matrix, SolverOptions = {}) -> Solver<typename Matrix::value_type>;

}  // namespace cusk::linalg
