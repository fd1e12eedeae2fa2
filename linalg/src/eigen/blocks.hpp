#pragma once

// A block is a contiguous array with a long vector in each row. Its coefficients are small
// matrices on the host, in double precision.

#include "direct/columns.hpp"
#include "operator/fast_operator.hpp"
#include "solver/options.hpp"

namespace cusk::detail::eigen {

using direct::Double;

template <class T>
using Small = Array<Double<T>>;

/// Element (i, j) is a_i^H b_j. Waits.
template <class T>
Small<T> gram(const Array<T>& a, const Array<T>& b);

/// Row j is the sum of weights(i, j) v_i.
template <class T>
Array<T> combine(const Array<T>& v, const Small<T>& weights);

template <class T>
Array<T> apply_to_each(const FastOperator& a, const Array<T>& v);

template <class T>
Array<T> random_block(int64_t count, int64_t length, Device device, int64_t seed);

/// A user's vector or columns, as a block. Throws in the name of `name`. Waits.
template <class T>
Array<T> block_of(std::string_view name, const UntypedArray& columns, const Operator& a);

template <class W>
Array<W> adjoint_of(const Array<W>& small);

/// Columns Z with Z^H G Z = I, for a Hermitian G. They leave out the directions in which G is
/// below `least` times the diagonal that `sizes` gives.
template <class W>
Array<W> whitening(const Array<W>& g, const Array<double>& sizes, double least);

/// Nothing if there is none. Throws if it does not suit A.
template <class T>
std::optional<linalg::LinearOperator<T>> operator_beside(const linalg::LinearOperator<T>& a,
                                                         const AnyOperator& given,
                                                         std::string_view name) {
  require_beside(a.implementation(), given, name);
  if (!given.held) return std::nullopt;
  return linalg::LinearOperator<T>(Unchecked{}, given.held);
}

}  // namespace cusk::detail::eigen
