#pragma once

// Solutions of problems as they are stored, and what a direct method makes of them in a given
// scalar type.

#include <optional>

#include <reference/sparse.hpp>

namespace reference {

/// By LU factors in long double, refined with residuals in twice that precision. Nothing if the
/// refinement does not settle, as for a singular matrix.
std::optional<Vector> exact_solution(const Matrix& a, const Vector& b);

/// The least-squares solution of least norm, for an A of full rank.
std::optional<Vector> exact_least_squares(const Matrix& a, const Vector& b);

/// By LU factors with partial pivoting, in single or double precision. NaNs if a pivot is zero.
Vector lu_solution(const Matrix& a, const Vector& b, bool is_single);

/// By a complete orthogonal decomposition, or for a large A, LU factors of the augmented system.
Vector direct_least_squares(const Matrix& a, const Vector& b, bool is_single);

}  // namespace reference
