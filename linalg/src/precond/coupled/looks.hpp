#pragma once

#include <cusk/internal/surveys.hpp>

namespace cusk::detail {

/// Whether A is worth a look for fields that are coupled in a way that is not symmetric. A scalar
/// equation's couplings add up to about its diagonal.
inline bool may_be_coupled(const RowSurvey& rows) {
  const bool looks_scalar = !rows.zero_diagonal && !(rows.has_positive && rows.has_negative) &&
                            rows.largest_coupling <= 1.5;
  return !rows.is_surely_symmetric && !looks_scalar;
}

}  // namespace cusk::detail
