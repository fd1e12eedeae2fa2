#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include <cusk/linalg/linear_operator.hpp>

namespace cusk::linalg {

/// A fact about a system that the caller has at hand: an array of integers or reals, or a matrix.
class Hint {
 public:
  template <ArrayLike Values>
  Hint(Values&& values)  // NOLINT(bugprone-forwarding-reference-overload): never a Hint
      : array_(std::forward<Values>(values).eval().untyped()) {}

  template <class Matrix>
  requires(!ArrayLike<Matrix> && std::constructible_from<detail::AnyOperator, const Matrix&>)
      Hint(const Matrix& matrix)
      : matrix_(detail::AnyOperator(matrix).held) {}

  // For cusk's own modules.
  explicit Hint(detail::UntypedArray array) : array_(std::move(array)) {}
  explicit Hint(detail::SharedOperator matrix) : matrix_(std::move(matrix)) {}
  const std::optional<detail::UntypedArray>& array() const { return array_; }
  const detail::SharedOperator& matrix() const { return matrix_; }

 private:
  std::optional<detail::UntypedArray> array_;
  detail::SharedOperator matrix_;
};

/// Hints say what a system is, and the solver chooses what to do with them. It copies arrays, and
/// shares matrices. Across ranks, each rank gives its own rows. The names are:
///
/// - `coordinates`: a row of 2 or 3 for each node; with `gradient`, for each of its columns.
/// - `nodes`: each unknown's node, where a node's unknowns are not all there or not side by side.
/// - `fields`: each unknown's kind, from 0 to 63, such as velocity and pressure.
/// - `prolongator`: the interpolation from a coarser space, such as linear within quadratic
/// elements.
/// - `gradient`: the discrete gradient of edge elements.
/// - `pressure_mass`: the pressure's mass matrix, over the viscosity.
/// - `mass`: the k^2 M of a Helmholtz system K - k^2 M.
using Hints = std::map<std::string, Hint>;

}  // namespace cusk::linalg
