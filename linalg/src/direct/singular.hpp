#pragma once

#include <cstddef>
#include <optional>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::direct {

/// For a matrix that is singular to working precision, and an x with the residual r: the distance
/// to the nearest solution, as a share of x. There is none if A has no clear rank, because its
/// singular values trail off towards rounding, as an ill-posed problem's do. Factors A. Waits.

std::optional<double> distance_to_solutions(const csr::Matrix& a, const UntypedArray& x,
                                            const UntypedArray& r, std::size_t memory_limit);

}  // namespace cusk::detail::direct
