#pragma once

#include <cstdint>
#include <optional>

#include <cusk/linalg/options.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail {

/// What a square matrix's diagonal allows.
struct DiagonalSurvey {
  // The first rows of each kind. An entry that is not finite is left for the solve to report.
  std::optional<std::int64_t> not_invertible;
  std::optional<std::int64_t> not_positive;

  /// A penalty row's diagonal entry dwarfs the rest of its row, and the least diagonal entry of the
  /// ordinary rows too. This is that entry's magnitude, if there are penalty rows.
  std::optional<double> ordinary_size;
};

/// These wait.
template <class T>
DiagonalSurvey survey_diagonal(const csr::Matrix& a);

/// Throws LinAlgError in the name of `kind`. With `absolute`, inverts the magnitudes.
template <class T>
void invert_diagonal(const csr::Matrix& a, const Array<T>& inverse, linalg::Precond kind,
                     bool absolute = false);

/// Writes the penalty rows' diagonal entries, and zero for the others.
template <class T>
void find_penalties(const csr::Matrix& a, double ordinary_size, const Array<T>& penalties);

}  // namespace cusk::detail
