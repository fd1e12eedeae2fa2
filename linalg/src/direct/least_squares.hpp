#pragma once

#include <cmath>
#include <optional>

#include "direct/augmented.hpp"

namespace cusk::detail::direct {

/// The most dependent columns that factors allow for, since each takes a factorization to find.
inline constexpr int most_dependent_columns = 100;

/// A singular value at the level of rounding counts as zero only if the others are above this.
/// Those of a polynomial fit fall steadily, and dropping the last would give another polynomial.
inline double least_gap(double epsilon) { return std::pow(epsilon, 0.3); }

struct Fit {
  Vector x;
  Vector last_correction;  ///< About x's error, before it was rounded.
  bool has_dependent_columns;
  Device factored_on;
};

struct FitOptions {
  double damp;
  bool has_dependent_columns;  ///< As far as is known.
  std::size_t memory_limit;
};

/// The x of least norm that minimizes |b - A x|^2 + damp^2 |x|^2, by LU factors in double
/// precision. Returns nothing if A is too ill-conditioned, or has too many dependent columns.
/// Throws if the factors pass the memory limit. Waits.
std::optional<Fit> fit_by_factors(const csr::Matrix& a, const Vector& b, const FitOptions& options);

}  // namespace cusk::detail::direct
