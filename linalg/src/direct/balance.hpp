#pragma once

#include <cusk/internal/portable.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk::detail::direct {

/// In a balanced matrix, a diagonal entry below this is too small for a pivot.
inline constexpr double weak_diagonal = 1e-3;

/// A cheap magnitude that does not overflow, and that keeps a NaN.
template <class K>
CUSK_HOST_DEVICE double size_of(K value) {
  const double re = std::fabs(real_part(value));
  const double im = std::fabs(imaginary_part(value));
  return re > im || std::isnan(re) ? re : im;
}

/// A copy of a square matrix, scaled so that each row's and each column's largest entry is near
/// one.
template <class W>
struct Balanced {
  /// A matrix that is known to be Hermitian, up to rounding, stays so. Waits.
  Balanced(const csr::Matrix& given, Device device, bool known_hermitian = false);

  /// Waits.
  bool has_weak_diagonal() const;

  sparse::Csr<W> matrix;
  Array<double> row_scales, column_scales;
  bool is_hermitian;  ///< As far as is known.
};

/// A regular copy of a balanced matrix. The shift is far above rounding, so that the null space
/// does not swamp a solve, and far below the entries. Waits.
template <class W>
sparse::Csr<W> with_shifted_diagonal(const sparse::Csr<W>& a);

/// In place, on a contiguous x.
template <class W>
void rescale(const Array<W>& x, const Array<const double>& scales, bool conjugates);

}  // namespace cusk::detail::direct
