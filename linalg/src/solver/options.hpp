#pragma once

// Checks a caller's options, and settles them once, at the entry.

#include <cusk/internal/operator.hpp>
#include <cusk/linalg/options.hpp>

#include "solver/limits.hpp"

namespace cusk::detail {

/// These throw ValueError for an option that is out of range, whatever the others are.
void validate_ranges(const linalg::PrecondOptions& options);
void validate_ranges(const linalg::SolverOptions& options);

/// Moves each setting that names a field into that field, and checks the others.
linalg::SolverOptions with_settings_applied(linalg::SolverOptions options);

/// The same, with checked copies of the hints. Throws unless all ranks were given the same.
linalg::SolverOptions resolved(const linalg::SolverOptions& options, const Operator& a);

/// Throws for resolved options that do not suit each other or A.
void require_solvable(const Operator& a, const linalg::SolverOptions& options);

/// Throws unless `m` can multiply A's operands, if it is given.
void require_beside(const Operator& a, const AnyOperator& m, std::string_view name);

/// What one solve leaves out comes from the solver's options, or else is the default.
Limits limits_for(const Operator& a, const linalg::SolverOptions& usual,
                  const linalg::SolveOptions& own = {});

}  // namespace cusk::detail
