#pragma once

// Where A is singular, what should be zero on a coarse level is rounding. A row's size is what its
// diagonal entry would be without cancellation, and so tells the two apart.

#include <optional>

#include <cusk/core/creation.hpp>
#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail::amg {

struct Sizes {
  UntypedArray of_rows;  ///< Times `scale`, and with any sign.
  double scale;
};

/// Notes the pivots that a set-up takes for zero. A cycle does not see the error in their modes. A
/// shared handle.
class NullPivots {
 public:
  NullPivots(double rounding, Device device)
      : tolerance(rounding), counts(zeros<std::int64_t>(2, device)) {}

  /// Those above the last level count as two at most. Waits.
  std::int64_t count() const;

  double tolerance;  ///< The rounding of A's entries.
  Array<std::int64_t> counts;
};

/// `is_orthonormal` says how R's rows are scaled.
Sizes coarse_sizes(const csr::Matrix& r, bool is_orthonormal, const Sizes& fine);

/// A diagonal entry below the tolerance times its size becomes that size, which leaves the row to
/// the smoother.
void settle_coarse_rows(const csr::Matrix& coarse, const std::optional<UntypedArray>& imaginary,
                        const Sizes& sizes, const NullPivots& null_pivots, bool is_negative);

/// Writes a generalized inverse of sizes.scale times A, or of its real form if it is complex.
void invert_densely(const csr::Matrix& a, const std::optional<UntypedArray>& imaginary,
                    const Sizes& sizes, const NullPivots& null_pivots,
                    const Array<double>& inverse);

}  // namespace cusk::detail::amg
