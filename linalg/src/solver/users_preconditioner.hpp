#pragma once

#include <cusk/internal/preconditioner.hpp>

#include "operator/fixed_rows.hpp"

namespace cusk::detail {

/// What lies behind a linalg::Preconditioner: a node, and what a solver that gets it as M needs to
/// know of the matrix that it was made from.
class UsersPreconditioner final : public PreconditionerNode {
 public:
  /// The options are resolved.
  UsersPreconditioner(const linalg::SolverOptions& options, const MatrixInfo& a);

  void update(const MatrixInfo& a);
  linalg::Precond kind() const { return kind_; }

  /// They stand in for a function's.
  const std::optional<FixedRows>& penalties() const { return penalties_; }

  /// A solver treats a preconditioner of its very matrix as it would its own.
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  void note_matrix(const MatrixInfo& a);

  linalg::Precond kind_;
  linalg::Hints hints_;
  std::optional<FixedRows> penalties_;
  std::uint64_t fingerprint_ = 0;
};

/// Null unless M is a Preconditioner. A solver may strengthen it.
inline std::shared_ptr<UsersPreconditioner> as_preconditioner(const AnyOperator& m) {
  return std::const_pointer_cast<UsersPreconditioner>(
      std::dynamic_pointer_cast<const UsersPreconditioner>(m.held));
}

}  // namespace cusk::detail
