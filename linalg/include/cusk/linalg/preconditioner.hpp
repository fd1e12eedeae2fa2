#pragma once

#include <memory>

#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/linear_operator.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail {
template <class T>
class PreconditionerState;
}

namespace cusk::linalg {

/// An approximation of a square matrix's inverse, as a shared handle. It does not see later writes
/// to the matrix until update(). One thread at a time may use it.
template <detail::Scalar T>
class Preconditioner : public LinearOperator<T> {
 public:
  /// Throws LinAlgError, which names the row, for a pivot that `kind` cannot use. Waits.
  Preconditioner(const LinearOperator<T>& a, Precond kind, const PrecondOptions& options = {},
                 const NullSpace& near_null_space = {});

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
  explicit Preconditioner(std::shared_ptr<detail::PreconditionerState<T>> state);

 private:
  std::shared_ptr<detail::PreconditionerState<T>> state_;
};

template <class Matrix>
Preconditioner(Matrix, Precond, PrecondOptions = {}, NullSpace = {})
    -> Preconditioner<typename Matrix::value_type>;

}  // namespace cusk::linalg
