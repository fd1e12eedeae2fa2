#pragma once

#include <optional>

#include "factor/parts.hpp"
#include "factor/routines.hpp"

namespace cusk::detail::factor {

template <class T>
struct LuFactors {
  /// Takes a's place. Throws for an element that is not finite, but not for a zero pivot.
  explicit LuFactors(const Stack<T>& a);

  void require_regular() const;

  /// In place. A singular matrix leaves NaN or infinity.
  void solve(const Stack<T>& b, linalg::Trans trans) const;

  Stack<T> lu;
  Array<int> pivots, info;
  std::optional<Array<const T>> original{};  ///< A copy of a, if solutions need refinement.
};

/// In place, where a's batch broadcasts to b's.
template <class T>
void substitute(const Stack<T>& a, Triangle triangle, const Stack<T>& b);

/// Whole matrices, from one triangle. Throws in the name of `name`.
template <class T>
Stack<T> hermitian_stack(const Input<T>& a, bool lower, bool may_overwrite, std::string_view name);

/// The lower factor. Throws in the name of `name`.
template <class T>
Stack<T> cholesky_factor(const Input<T>& a, const linalg::CholeskyOptions& options,
                         std::string_view name);

/// If one matrix serves a whole batch, all the batch's columns as one right-hand side.
template <class T>
Stack<T> side_by_side(const Stack<T>& b, int64_t matrices) {
  const int64_t columns = b.count() * b.columns();
  if (matrices != 1 || b.elements.size() > INT32_MAX) return b;
  return {{}, b.elements.reshape({1, columns, b.rows()})};
}

}  // namespace cusk::detail::factor
