#pragma once

#include <optional>

#include "factor/stack.hpp"

namespace cusk::detail::factor {

/// Solves systems of up to 8 unknowns and columns in one pass over the operands. Returns nothing
/// for larger ones, and if anything is not finite or may be singular: the general route then
/// decides, and names the cause. Waits.
template <class T>
std::optional<Array<T>> solve_tiny(const Array<const T>& a, const RightSides<T>& b,
                                   bool allows_ill_conditioned);

}  // namespace cusk::detail::factor
