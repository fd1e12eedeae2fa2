#pragma once

#include <optional>

#include "operator/operator.hpp"

namespace cusk::detail::direct {

template <class T>
struct RefinedSolution {
  Array<T> x;
  Array<T> last_correction;  ///< About x's error, before it was rounded.
  Device factored_on;
};

/// Minimizes |b - A x|^2 + damp^2 |x|^2, by LU factors of the augmented system in double precision.
/// For a wide A, x has the least norm. Returns nothing if A's rank is not full, and throws if the
/// factors need more than `memory_limit`. Waits.
template <class T>
std::optional<RefinedSolution<T>> solve_augmented(const csr::Matrix& a, const Array<const T>& b,
                                                  double damp, std::size_t memory_limit);

}  // namespace cusk::detail::direct
