#pragma once

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::amg {

/// Looks for positive factors with f_i a_ij = f_j a_ji wherever both entries are nonzero, as a
/// symmetric matrix has after its rows were scaled. Writes their `power`, if they exist to three
/// digits and lie within 1e17 of one. Waits.
bool find_symmetrizer(const csr::Matrix& a, const UntypedArray& transposed, double power,
                      const Array<double>& factors);

}  // namespace cusk::detail::amg
