#pragma once

// Sums and norms accumulate in double precision, in a fixed order, and do not wait.

#include <cusk/core/detail/by_name.hpp>
#include <cusk/core/reduce_options.hpp>
#include <cusk/sparse/csr.hpp>

namespace cusk {
namespace sparse {

/// An entry and its mirror image may differ by atol + rtol times the larger magnitude.
struct SymmetryOptions {
  detail::ByName by_name{};
  double rtol = 0;
  double atol = 0;

  /// Also accepts what the solvers take as symmetric, whatever the scale of each row: differences
  /// below the root of epsilon, relative to the entry or to its neighbours.
  bool up_to_rounding = false;
};

}  // namespace sparse

namespace detail::csr {

UntypedArray norm(const Matrix& a, const NormOptions& options);
bool is_symmetric(const Matrix& a, bool conjugated, const sparse::SymmetryOptions& options);

}  // namespace detail::csr

/// `sum(A)`, or `sum(A, 1)` for each row.
template <class T, class Index>
Array<T> sum(const sparse::Csr<T, Index>& a, const ReduceOptions& options = {}) {
  return a.sum(options);
}
template <class T, class Index, detail::AxisArgument Axis>
Array<T> sum(const sparse::Csr<T, Index>& a, Axis axis) {
  return a.sum(axis);
}

/// Frobenius's norm, or the matrix norm of order 1 or infinity. Along an axis, the vector norms of
/// order 1, 2 or infinity.
template <class T, class Index>
Array<detail::Real<T>> norm(const sparse::Csr<T, Index>& a, const NormOptions& options = {}) {
  return Array<detail::Real<T>>(detail::csr::norm(a.untyped(), options));
}
template <class T, class Index>
Array<detail::Real<T>> norm(const sparse::Csr<T, Index>& a, double ord,
                            const AxisSelection& axis = {}) {
  return cusk::norm(a, NormOptions{.ord = ord, .axis = axis});
}

namespace sparse {

using cusk::norm;
using cusk::sum;

/// Compares values, so a stored zero needs no mirror image. False for a rectangle or a NaN. Waits.
template <class T, class Index>
bool is_symmetric(const Csr<T, Index>& a, const SymmetryOptions& options = {}) {
  return detail::csr::is_symmetric(a.untyped(), false, options);
}
template <class T, class Index>
bool is_hermitian(const Csr<T, Index>& a, const SymmetryOptions& options = {}) {
  return detail::csr::is_symmetric(a.untyped(), true, options);
}

}  // namespace sparse
}  // namespace cusk
