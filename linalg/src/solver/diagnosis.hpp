#pragma once

// Looks for the cause of a failure. None of this runs in a solve that goes well.

#include <optional>
#include <string>

#include <cusk/linalg/linear_operator.hpp>

namespace cusk::detail {

/// Names the first NaN or infinity in A, b or the guess x.
template <class T>
std::string explain_non_finite_input(const linalg::LinearOperator<T>& a, const Array<const T>& b,
                                     const Array<const T>& x);

/// Names an entry that keeps A from being Hermitian, beyond rounding.
template <class T>
std::optional<std::string> explain_asymmetry(const linalg::LinearOperator<T>& a);

/// Names the plainest sign that A is not positive definite. Overwrites `spare`, a vector.
template <class T>
std::string explain_indefiniteness(const linalg::LinearOperator<T>& a, const Array<T>& spare);

}  // namespace cusk::detail
