#pragma once

#include <complex>
#include <vector>

namespace cusk::detail::amg {

/// The inverses of the roots of GMRES's polynomial, in an order that keeps their partial products
/// small. `hessenberg` is Arnoldi's, by columns of `steps + 1`. A root that is not found gives
/// zero.
std::vector<std::complex<double>> inverse_harmonic_ritz_values(
    const std::vector<std::complex<double>>& hessenberg, int steps);

}  // namespace cusk::detail::amg
