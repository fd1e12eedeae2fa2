#pragma once

#include <optional>

#include "precond/diagonal.hpp"

namespace cusk::detail {

/// Rows that fix their own unknown: by a huge diagonal entry, or by having no other. A shared
/// handle. Vectors are contiguous, and an output may be an input.
template <class T>
class FixedRows {
 public:
  /// Brings `rows` up to date, in place where it can. `weighs` asks for weights(), if the rule
  /// calls for them. Returns whether those are now another array, or gone.
  static bool follow(std::optional<FixedRows>& rows, const csr::Matrix& a,
                     const std::optional<RowRule>& rule, bool weighs = false);

  /// A diagonal M that brings those rows down to the others' size, and leaves the others alone.
  const std::optional<Array<T>>& weights() const { return weights_; }

  /// Copies the elements in these rows, or in the others, and zeroes the rest.
  void select(bool in_fixed_rows, const Array<const T>& v, const Array<T>& part) const;

  /// x, with a Jacobi step in those rows.
  void settle(const Array<const T>& x, const Array<const T>& r, const Array<T>& settled) const;

  /// Zeroes r in those rows where it is only the rounding of x.
  void drop_rounding(const Array<const T>& x, const Array<T>& r) const;

 private:
  Array<T> diagonal_;  // Zero in the other rows.
  std::optional<Array<T>> weights_;
};

}  // namespace cusk::detail
