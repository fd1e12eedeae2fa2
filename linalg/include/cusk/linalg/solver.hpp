#pragma once

#include <memory>
#include <utility>

#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/options.hpp>
#include <cusk/linalg/report.hpp>

namespace cusk::detail {
template <class T>
class Setup;
}

namespace cusk::linalg {

/// Solves A x = b for any number of b. One thread at a time may use it.
template <detail::Scalar T>
class Solver {
 public:
  /// Keeps a handle to A, chooses what the options leave open, and sets up. Waits.
  explicit Solver(const LinearOperator<T>& a, SolverOptions options = {});

  ~Solver();
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;

  /// x is the starting guess, and then the solution. b may overlap it. Waits.
  ///
  /// Failing to converge is a status, not an exception. At the iteration limit, or when cancelled,
  /// x is the last iterate, unless the iteration has restarted or drifted from the true residual.
  /// Then, and after any other failure, it is the best one checked, the guess included.
  template <ArrayLikeOf<T> B>
  Report solve(B&& b, const Array<T>& x) {
    return solve_evaluated(std::forward<B>(b).eval(), x);
  }

  /// Takes new values, or another matrix. With an unchanged pattern all memory is reused. Waits.
  void update(const LinearOperator<T>& a);

 private:
  Report solve_evaluated(const Array<const T>& b, const Array<T>& x);
  detail::Setup<T>& setup() const;

  std::unique_ptr<detail::Setup<T>> setup_;
};

template <class T, class Index>
Solver(sparse::Csr<T, Index>, SolverOptions = {}) -> Solver<T>;

}  // namespace cusk::linalg
