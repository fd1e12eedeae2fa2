#pragma once

#include <optional>

#include "factor/stack.hpp"

namespace cusk::detail::factor {

/// Solves systems of up to 8 unknowns and columns in one pass over the operands. Returns nothing
/// for larger ones, and if anything is singular or not finite: the general route then names the
/// cause. Waits.
template <class T>
std::optional<Array<T>> solve_tiny(const Array<const T>& a, const RightSides<T>& b);

}  // namespace cusk::detail::factor
