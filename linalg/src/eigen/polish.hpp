#pragma once

#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// Mends each vector whose residual is too large, by an iteration at its value, if the factors fit.
/// A value may move within its error, and the vectors need not stay orthogonal. Waits.
template <class T>
void polish(const Pencil<T>& pencil, Pairs<T>& pairs, std::size_t memory_limit);

}  // namespace cusk::detail::eigen
