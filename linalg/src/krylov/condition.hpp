#pragma once

#include <optional>
#include <vector>

#include "krylov/iteration.hpp"

namespace cusk::detail {

/// The ratio of the extreme eigenvalues of the Lanczos matrix that CG's coefficients make, to about
/// four digits. It approaches the condition number of M A from below.
std::optional<double> estimate_condition(const std::vector<LogEntry>& log);

}  // namespace cusk::detail
