#pragma once

// Iterative refinement, on the matrix's device. All of these wait.

#include <cusk/sparse/csr.hpp>

#include "direct/factors.hpp"

namespace cusk::detail::direct {

/// x starts as b. With `is_adjoint`, `a` is the adjoint of the matrix that was factored. Returns
/// the residual's share of b.
template <class W>
double solve_and_refine(const sparse::Csr<W>& a, const Factors<W>& factors, bool is_adjoint,
                        const Array<W>& x);

struct Trial {
  /// Whether the solve is roughly right as it is, and refinement brings it down to rounding.
  bool is_stable;
  double unrefined_error;  ///< The backward error.
};

/// Solves for a b in A's range.
template <class W>
Trial try_factors(const sparse::Csr<W>& a, const Factors<W>& factors);

/// Whether refinement reaches rounding for a b that a singular matrix has no solution for.
template <class W>
bool is_stable_and_regular(const sparse::Csr<W>& a, const Factors<W>& factors);

}  // namespace cusk::detail::direct
