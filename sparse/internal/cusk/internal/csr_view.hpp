#pragma once

#include <cusk/internal/portable.hpp>
#include <cusk/sparse/csr.hpp>

/// Expands `macro(T, Index)` for each kind of sparse matrix, to instantiate templates.
#define CUSK_FOR_EACH_SCALAR_WITH(macro, Index)                              \
  macro(float, Index) macro(double, Index) macro(std::complex<float>, Index) \
      macro(std::complex<double>, Index)
#define CUSK_FOR_EACH_MATRIX_TYPE(macro) \
  CUSK_FOR_EACH_SCALAR_WITH(macro, std::int32_t) CUSK_FOR_EACH_SCALAR_WITH(macro, std::int64_t)

namespace cusk::detail {

/// A Csr as a kernel sees it.
template <class K, class Index>
struct CsrView {
  int64_t rows;
  int64_t nnz;
  const Index* indptr;
  const Index* indices;
  const K* data;

  /// The entry's value, or zero if it is not stored.
  CUSK_HOST_DEVICE K at(int64_t row, int64_t column) const {
    const int64_t end = indptr[row + 1];
    const int64_t position = lower_bound(indices, indptr[row], end, column);
    return position < end && indices[position] == column ? data[position] : K{};
  }
};

template <class T, class Index>
CsrView<Kernel<T>, Index> view_of(const sparse::Csr<T, Index>& a) {
  return {a.shape(0), a.nnz(), pointer(a.indptr()), pointer(a.indices()), pointer(a.data())};
}

}  // namespace cusk::detail
