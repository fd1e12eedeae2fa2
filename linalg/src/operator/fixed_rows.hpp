#pragma once

#include <optional>

#include "operator/diagonal.hpp"

namespace cusk::detail {

/// Rows that fix their own unknown: by a huge diagonal entry, or by having no other. A shared
/// handle. An output may be an input.
class FixedRows {
 public:
  /// Brings `rows` up to date, in place where it can. `weighs` asks for weights(), if the rule
  /// calls for them. Returns whether those are now another array, or gone.
  static bool follow(std::optional<FixedRows>& rows, const csr::Matrix& a,
                     const std::optional<RowRule>& rule, bool weighs = false);

  /// A diagonal M that brings those rows down to the others' size, and leaves the others alone.
  const std::optional<Vector>& weights() const { return weights_; }

  /// Copies the elements in these rows, or in the others, and zeroes the rest.
  void select(bool in_fixed_rows, const Vector& v, const Vector& part) const;

  /// x, with a Jacobi step in those rows.
  void settle(const Vector& x, const Vector& r, const Vector& settled) const;

  /// Zeroes r in those rows where it is only the rounding of x.
  void drop_rounding(const Vector& x, const Vector& r) const;

 private:
  Vector diagonal_;  // Zero in the other rows.
  std::optional<Vector> weights_;
};

}  // namespace cusk::detail
