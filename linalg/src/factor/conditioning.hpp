#pragma once

// Refuses matrices that are singular to working precision, whose solutions may have no right digit.

#include <functional>

#include <cusk/sparse/detail/matrix.hpp>

#include "factor/routines.hpp"

namespace cusk::detail::factor {

/// |A|, for a batch of square matrices. Vectors have shape (count, n).
struct Magnitudes {
  Shape batch;

  /// |A| v, where each element of v is 1 / n.
  Array<double> row_means;

  /// |A| v for any v, and each column's largest. Both may be empty if no column needs scaling.
  std::function<Array<double>(const Array<double>& v)> times{};
  std::function<Array<double>()> column_maxima{};
};

/// Shares `a`, unless it is about to be overwritten. Then it waits, and keeps a copy if it must.
template <class T>
Magnitudes dense_magnitudes(const Array<const T>& a, bool is_about_to_change);

template <class T>
Magnitudes sparse_magnitudes(const csr::Matrix& a);

/// The diagonals have one batch.
template <class T>
Magnitudes tridiagonal_magnitudes(const Array<const T>& below, const Array<const T>& diagonal,
                                  const Array<const T>& above);

/// In place, with A or its adjoint. It may leave NaN or infinity.
template <class T>
using SolveWith = std::function<void(const Stack<T>& x, linalg::Trans)>;

/// Throws LinAlgError if a matrix's condition number is 1 / epsilon or more, even with its rows and
/// columns scaled. Most matrices cost one solve. Waits.
template <class T>
void require_well_conditioned(std::string_view name, const Magnitudes& a,
                              const SolveWith<T>& solve);

/// The same for the R of a QR factorization, whose rows cannot be scaled.
template <class T>
void require_independent_columns(const Stack<T>& r, const SolveWith<T>& solve);

}  // namespace cusk::detail::factor
