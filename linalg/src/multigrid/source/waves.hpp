#pragma once

// Helmholtz's equation, K - k^2 M, is indefinite, and a cycle on it diverges. So the cycle is built
// on a damped wave, K - (1 + 0.5i) k^2 M (Erlangga, Oosterlee and Vuik, "A Novel Multigrid Based
// Preconditioner for Heterogeneous Helmholtz Problems", 2006). K's rows add up to zero, so the
// real part's row sums give k^2 M. All calls wait.

#include <optional>

#include <cusk/internal/space.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::amg {

struct RowSums {
  double rows = 0;
  double against = 0,
         along = 0;      ///< The rows whose real part adds up against or with its diagonal.
  double mass = 0;       ///< The sum of each row's k^2 M, over its diagonal entry.
  double imaginary = 0;  ///< Likewise of its imaginary part.

  friend CUSK_HOST_DEVICE RowSums operator+(RowSums a, RowSums b) {
    return {a.rows + b.rows, a.against + b.against, a.along + b.along, a.mass + b.mass,
            a.imaginary + b.imaginary};
  }

  /// A scaled definite matrix has about as many rows of each sign.
  bool is_of_wave() const { return against > 3 * along && against > 0.25 * rows; }

  /// Whether a coarser level would have fewer than about four nodes for each wavelength.
  bool is_coarsest_for_wave() const { return mass > 0.1 * rows; }
};

RowSums add_up_rows(const csr::Matrix& real, const UntypedArray& imaginary, const Space& space);

/// The imaginary part, with the damping that it lacks. `mass` has the row sums of k^2 M, if known.
UntypedArray damped(const csr::Matrix& real, const UntypedArray& imaginary,
                    const std::optional<UntypedArray>& mass, const Space& space);

}  // namespace cusk::detail::amg
