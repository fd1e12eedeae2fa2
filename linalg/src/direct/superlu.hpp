#pragma once

#include <memory>

#include "direct/factors.hpp"
#include "direct/ordering.hpp"

namespace cusk::detail::direct {

/// A diagonal entry is the pivot if it is `threshold` times the largest candidate. Every column of
/// `a` has a row of its own. Throws LinAlgError or OutOfMemoryError.
template <class W>
std::unique_ptr<Factors<W>> factor_with_superlu(const Columns& a, std::span<const W> values,
                                                const Ordering& ordering, double threshold);

[[noreturn]] void refuse_column(int column);

}  // namespace cusk::detail::direct
