#pragma once

#include <cusk/core.hpp>

/// Idles for some tens of milliseconds, and then sets each value.
void slow_fill(double* values, std::int64_t count, double value, cusk::NativeStream stream);

/// Solves the tridiagonal system (-1, 2, -1) x = b, with a kernel of its own as the operator.
std::vector<double> solve_with_own_kernel(const std::vector<double>& b, bool recordable);

/// A 3 x 2 checkerboard, through a strided view and array expressions.
std::vector<double> checkerboard_with_own_kernel();
