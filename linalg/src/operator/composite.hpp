#pragma once

// Operators that are made of others, without checks of their shapes.

#include <initializer_list>

#include <cusk/internal/operator.hpp>

namespace cusk::detail {

SharedOperator sum_of(const SharedOperator& a, const SharedOperator& b);

/// A sum whose terms run side by side in a graph. They must share no work memory.
SharedOperator concurrent_sum_of(const SharedOperator& a, const SharedOperator& b);

/// A x, in a new vector.
Vector product_with(const Operator& a, const Vector& x);

/// The last factor is applied first.
SharedOperator product_of(std::initializer_list<SharedOperator> factors);

SharedOperator scaled_by(std::complex<double> factor, const SharedOperator& a);

}  // namespace cusk::detail
