#pragma once

// Lanczos on a polynomial of A (Y. Saad, "Numerical Methods for Large Eigenvalue Problems", chapter
// 7). Where the wanted values are crowded it takes a few more products, but far fewer steps, and
// a step's orthogonalization costs several products.

#include <optional>
#include <vector>

#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// Chebyshev's polynomial on an interval that holds no wanted eigenvalue. Its degree is odd, so the
/// eigenvalues outside keep their order and their side.
struct Filter {
  static constexpr int degree = 9;

  double center;
  double radius;

  /// Inside the interval, where the polynomial swings between -1 and 1, a straight line instead.
  double theta_of(double lambda) const;

  /// Inside the interval, its nearer end.
  double lambda_of(double theta) const;

  /// The residual of theta that corresponds to a tolerance on lambda.
  double allowed(double theta, double tol) const;

  /// Whether a value has turned up so far outside that its rounding may swamp the others.
  static bool is_swamped(const std::vector<Eigenvalue>& thetas);
};

/// Looks at the Ritz values of plain Lanczos, restart after restart, until a filter would pay.
class FilterScout {
 public:
  FilterScout(int64_t k, linalg::Which which) : k_(k), which_(which) {}

  std::optional<Filter> look_at(const std::vector<Eigenvalue>& ritz_values);

 private:
  int64_t k_;
  linalg::Which which_;
  int looks_ = 0;
  double lowest_ = HUGE_VAL;
  double highest_ = -HUGE_VAL;
};

template <class T>
FastOperator polynomial_of(const FastOperator& a, Filter filter);

}  // namespace cusk::detail::eigen
