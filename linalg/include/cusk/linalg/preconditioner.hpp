#pragma once

#include <memory>

#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail {
class UsersPreconditioner;
}

namespace cusk::linalg {

/// An approximation of a square matrix's inverse, as a shared handle. It does not see later writes
/// to the matrix until update(). Its adjoint() shares it. One thread at a time may use it.
template <detail::Scalar T>
class Preconditioner : public LinearOperator<T> {
 public:
  /// Throws LinAlgError, which names the row, for a pivot that `kind` cannot use. Waits.
  Preconditioner(const LinearOperator<T>& a, Precond kind, const PrecondOptions& options = {},
                 const NullSpace& near_null_space = {});

  /// The same from a solver's options, for their hints and settings. `precond` names the kind.
  Preconditioner(const LinearOperator<T>& a, const SolverOptions& options);

  // Moving copies the handle, so the source stays usable.
  Preconditioner(const Preconditioner&) = default;
  Preconditioner& operator=(const Preconditioner&) = default;

  /// Takes new values and keeps all symbolic work, or sets up anew for another pattern. Every
  /// handle sees it, also a Solver's. If it throws, so does each use until an update succeeds.
  /// Waits.
  void update(const LinearOperator<T>& a);

  Precond kind() const;
  Hierarchy hierarchy() const;

  // For cusk's own modules.
  explicit Preconditioner(std::shared_ptr<detail::UsersPreconditioner> node);

 private:
  std::shared_ptr<detail::UsersPreconditioner> node_;
};

template <class Matrix>
Preconditioner(Matrix, Precond, PrecondOptions = {}, NullSpace = {})
    -> Preconditioner<typename Matrix::value_type>;

template <class Matrix>
Preconditioner(Matrix, SolverOptions) -> Preconditioner<typename Matrix::value_type>;

}  // namespace cusk::linalg
