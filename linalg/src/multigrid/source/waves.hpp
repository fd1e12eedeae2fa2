#pragma once

// Helmholtz's equation, K - k^2 M, is indefinite, and a cycle on it diverges. So the cycle is built
// on a shifted Laplacian. For a complex system that is the damped wave K - (1 + 0.5i) k^2 M
// (Erlangga, Oosterlee and Vuik, "A Novel Multigrid Based Preconditioner for Heterogeneous
// Helmholtz Problems", 2006). For a real one it is K + k^2 M, which is definite and so suits
// MINRES. K's rows add up to zero, so the real part's row sums give k^2 M. All calls wait.

#include <optional>

#include <cusk/internal/matrix_info.hpp>

namespace cusk::detail::amg {

/// Whether most rows add up against their diagonal entry's sign, or the hint `mass` says so.
bool is_wave(const MatrixInfo& a, bool has_mass);

/// Whether a coarser level would have fewer than about four nodes for each wavelength.
bool is_coarsest_for_wave(const csr::Matrix& real, const Space& space);

/// Adds to the imaginary part the damping that it lacks, so a second call changes nothing. `mass`
/// has the row sums of k^2 M, if they are known.
void damp(const csr::Matrix& real, const UntypedArray& imaginary,
          const std::optional<UntypedArray>& mass, const Space& space);

/// A real matrix with its k^2 M turned round.
csr::Matrix with_positive_mass(const csr::Matrix& a, const std::optional<UntypedArray>& mass);

}  // namespace cusk::detail::amg
