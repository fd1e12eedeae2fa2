#pragma once

#include <cusk/linalg/report.hpp>

#include "solver/limits.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

/// One whole solve, by any method. b and x do not overlap. Fills all of the report but its times.
linalg::Report solve_system(Setup& setup, const Vector& b, const Vector& x, const Limits& limits);

}  // namespace cusk::detail
