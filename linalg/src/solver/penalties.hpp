#pragma once

#include <optional>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail {

/// The rows in which a huge diagonal entry imposes a value. Vectors are contiguous, and an output
/// may be an input.
template <class T>
class Penalties {
 public:
  /// `weighs` asks for weights().
  Penalties(const csr::Pattern& a, bool weighs);

  void refresh(const csr::Matrix& a, double ordinary_size) const;

  /// A diagonal M that brings those rows down to the others' size, and leaves the others alone.
  const std::optional<Array<T>>& weights() const { return weights_; }

  /// Copies the elements in the penalty rows, or in the others, and zeroes the rest.
  void select(bool in_penalty_rows, const Array<const T>& v, const Array<T>& part) const;

  /// x, with a Jacobi step in those rows.
  void settle(const Array<const T>& x, const Array<const T>& r, const Array<T>& settled) const;

  /// Zeroes r in those rows where it is only the rounding of x.
  void drop_rounding(const Array<const T>& x, const Array<T>& r) const;

 private:
  Array<T> diagonal_;  // Zero in the other rows.
  std::optional<Array<T>> weights_;
};

}  // namespace cusk::detail
