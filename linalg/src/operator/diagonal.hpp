#pragma once

#include <string_view>

#include <cusk/internal/surveys.hpp>
#include <cusk/internal/vector.hpp>

namespace cusk::detail {

/// Throws LinAlgError in the name of `kind`. With `absolute`, inverts the magnitudes. Waits.
void invert_diagonal(const csr::Matrix& a, const Vector& inverse, std::string_view kind,
                     bool absolute = false);

/// Writes the diagonal entries of the rule's rows, and zero for the others.
void find_rows(const csr::Matrix& a, const RowRule& rule, const Vector& entries);

}  // namespace cusk::detail
