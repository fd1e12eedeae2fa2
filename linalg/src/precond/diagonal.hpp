#pragma once

#include <cstdint>
#include <optional>

#include <cusk/internal/space.hpp>
#include <cusk/linalg/options.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail {

inline constexpr double penalty_ratio = 1e4;

/// Where no row's other entries add up to more of its diagonal entry, Jacobi converges fast.
inline constexpr double dominant_coupling = 0.9;

/// Picks out rows whose diagonal entry dwarfs the rest of the row.
struct RowRule {
  double least_size = 0;  ///< Of that entry.
  bool lone = false;      ///< The rest must be zero.

  /// The size of the other rows, if some of these dwarf them all.
  std::optional<double> ordinary_size{};
};

/// What a square matrix's diagonal allows.
struct DiagonalSurvey {
  // The first rows of each kind. An entry that is not finite is left for the solve to report.
  std::optional<std::int64_t> not_invertible;
  std::optional<std::int64_t> not_positive;

  // If there are such rows. A penalty row's entry also dwarfs that of some other row.
  std::optional<RowRule> penalties;
  std::optional<RowRule> lone_rows;

  bool has_both_signs = false;
  bool is_dominant = false;
};

/// These wait.
template <class T>
DiagonalSurvey survey_diagonal(const csr::Matrix& a, const Space& space = {});

/// Throws LinAlgError in the name of `kind`. With `absolute`, inverts the magnitudes.
template <class T>
void invert_diagonal(const csr::Matrix& a, const Array<T>& inverse, linalg::Precond kind,
                     bool absolute = false);

/// Writes those rows' diagonal entries, and zero for the others.
template <class T>
void find_rows(const csr::Matrix& a, const RowRule& rule, const Array<T>& entries);

}  // namespace cusk::detail
