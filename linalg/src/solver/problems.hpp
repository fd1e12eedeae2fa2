#pragma once

// Puts together the operators that a method iterates with.

#include <optional>

#include "krylov/krylov.hpp"
#include "operator/projection.hpp"

namespace cusk::detail {

template <class T>
Preconditioning<T> preconditioning_by(const linalg::LinearOperator<T>& m);

/// Every product, and every use of a general M, ends with the projection.
template <class T>
Problem<T> projected(const Problem<T>& problem, const Projection<T>& projection);

/// [A; damp I] M, with A's rows alone for a damp of zero. `m` is M and its adjoint.
template <class T>
Problem<T> least_squares_problem(
    const FastOperator<T>& a, const FastOperator<T>& adjoint, double damp,
    const std::optional<std::pair<FastOperator<T>, FastOperator<T>>>& m);

}  // namespace cusk::detail
