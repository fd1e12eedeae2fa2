#pragma once

// Where A is singular, what should be zero on a coarse level is rounding. A row's size is what its
// diagonal entry would be without cancellation, and so tells the two apart.

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::amg {

struct Sizes {
  UntypedArray of_rows;  ///< Times `scale`, and with any sign.
  double scale;
};

/// `is_orthonormal` says how R's rows are scaled.
Sizes coarse_sizes(const csr::Matrix& r, bool is_orthonormal, const Sizes& fine);

/// A diagonal entry below `tolerance` times its size becomes that size, which leaves the row to the
/// smoother.
void settle_coarse_rows(const csr::Matrix& coarse, const Sizes& sizes, double tolerance,
                        bool is_negative);

/// Writes a generalized inverse of sizes.scale times A.
void invert_densely(const csr::Matrix& a, const Sizes& sizes, double tolerance,
                    const Array<double>& inverse);

}  // namespace cusk::detail::amg
