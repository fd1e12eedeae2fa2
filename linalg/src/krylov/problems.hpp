#pragma once

// Puts together the operators that a method iterates with.

#include <optional>

#include "base/projection.hpp"
#include "krylov/krylov.hpp"

namespace cusk::detail {

Preconditioning preconditioning_by(const SharedOperator& m);

/// -M, since MINRES needs a positive one.
Preconditioning negated(const SharedOperator& m);

/// Every product, and every use of a general M, ends with the projection.
Problem projected(const Problem& problem, const Projection& projection);

/// [A; damp I] M, with A's rows alone for a damp of zero. `m` is M and its adjoint.
Problem least_squares_problem(const FastOperator& a, const FastOperator& adjoint, double damp,
                              const std::optional<std::pair<FastOperator, FastOperator>>& m);

}  // namespace cusk::detail
