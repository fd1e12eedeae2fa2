#pragma once

// The least residual that can be asked for. It never rests on A's norm, which a penalty row would
// raise so far that anything passes.

#include "eigen/blocks.hpp"

namespace cusk::detail::eigen {

/// So many roundings of a product are allowed.
inline constexpr double roundings = 100;

/// The size of each row of a square A: its diagonal entry, which no similarity changes. Where that
/// is zero or not known, what the row makes of random vectors.
template <class T>
Array<double> row_sizes(const linalg::LinearOperator<T>& a);

/// The usual magnitude in a vector, apart from zeros and from those that dwarf the rest. Zero if
/// there is none. Waits.
template <class T>
double usual_size(const Array<T>& v);

/// The same for A's rows. Waits.
template <class T>
double usual_row(const FastOperator& a);

/// What is allowed in A x, if x is exact but for its rounding. Waits.
template <class T>
double rounding_in_product(const FastOperator& a, const Array<T>& x);

/// Its products are summed in twice T's precision, if A has entries. A small eigenvalue is what is
/// left where large terms cancel, so the rounding of a plain sum may be all that it shows.
template <class T>
FastOperator with_exact_sums(const linalg::LinearOperator<T>& a);

}  // namespace cusk::detail::eigen
