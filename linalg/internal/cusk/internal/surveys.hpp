#pragma once

// What one pass over a square matrix's rows finds out about it.

#include <cstdint>
#include <optional>

#include <cusk/internal/space.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail {

/// By so much, a penalty row's diagonal entry outweighs the rest of the row.
inline constexpr double penalty_ratio = 1e4;

/// Where no row's other entries add up to more of its diagonal entry, Jacobi converges fast.
inline constexpr double dominant_coupling = 0.9;

/// A row whose other entries add up to less than this share of its diagonal needs only smoothing.
inline constexpr double least_coupling = 0.2;

/// Picks out rows whose diagonal entry dwarfs the rest of the row.
struct RowRule {
  double least_size = 0;  ///< Of that entry.
  bool lone = false;      ///< The rest must be zero.

  /// The size of the other rows, if some of these dwarf them all.
  std::optional<double> ordinary_size{};
};

/// What the diagonal allows.
struct DiagonalSurvey {
  // The first rows of each kind. An entry that is not finite is left for the solve to report.
  std::optional<std::int64_t> not_invertible;
  std::optional<std::int64_t> not_positive;

  // If there are such rows. A penalty row's entry also dwarfs that of some other row.
  std::optional<RowRule> penalties;
  std::optional<RowRule> lone_rows;

  bool has_both_signs = false;
  bool is_dominant = false;

  bool is_negative() const { return not_positive && !has_both_signs && !not_invertible; }
};

/// Waits.
DiagonalSurvey survey_diagonal(const csr::Matrix& a, const Space& space = {});

/// How far a real matrix looks like an elliptic operator.
struct RowSurvey {
  std::optional<std::int64_t> not_finite, zero_diagonal;  ///< The first such rows.
  std::int64_t longest;
  int least_exponent, largest_exponent;  ///< Of the diagonal entries.
  int coupled_span;  ///< Between those, in the rows that need more than smoothing.

  // The diagonal's signs, in all rows and in those that need more than smoothing.
  bool has_positive, has_negative;
  bool couples_positive, couples_negative;

  // A row's other magnitudes, over its diagonal entry's.
  double largest_coupling, mean_coupling;

  /// Whether some row's diagonal entry dwarfs the rest, as in a penalty or identity row.
  bool has_fixed_rows;

  /// No entry of a coupled row is a smaller share of its diagonal entry, rounding noise aside.
  double weakest_entry;

  /// A checksum of the places of the entries that are far below their diagonal entry.
  std::uint64_t weak_links;

  /// Whether some row adds up against its diagonal entry's sign, as none of a diffusion's does.
  bool has_negative_row_sum;

  bool annihilates_constant;  ///< To rounding.

  /// If not, it may still be symmetric within the tolerance. Never set across ranks.
  bool is_surely_symmetric;
};

/// For a real matrix with 32-bit indices. Zero stands for a longest row that is not known. Waits.
RowSurvey survey_rows(const csr::Matrix& a, const Space& space = {}, std::int64_t longest_row = 0);

/// A complex matrix, or -i times it, so that the real part holds most of the couplings.
struct ComplexParts {
  csr::Matrix real;  ///< Doubles, like the imaginary part.
  UntypedArray imaginary;
  bool is_turned;
  bool has_phases;  ///< On its links, as from a magnetic field. No real vector is then smooth.
  bool is_real;
};

/// For 32-bit indices. Waits.
ComplexParts split_complex(const csr::Matrix& a, const Space& space);

/// A hash of the pattern and the values, which tells whether two matrices are the same. Waits.
std::uint64_t fingerprint_of(const csr::Matrix& a, const Space& space);

}  // namespace cusk::detail
