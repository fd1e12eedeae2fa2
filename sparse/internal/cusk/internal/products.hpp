#pragma once

// Sparse products without checks: vectors are contiguous, and the output overlaps no other operand.

#include <cusk/sparse/matmul.hpp>

namespace cusk::detail {

template <class T, class Index>
void multiply(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<T>& y,
              const SparseMatmulOptions<T>& options = {});

template <class T>
void multiply(const sparse::Packed<T>& a, const Array<const T>& x, const Array<T>& y,
              const SparseMatmulOptions<T>& options = {});

/// Y = alpha A X + beta Y, where only Y may have any strides.
template <class T, class Index>
void multiply_columns(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<T>& y,
                      const SparseMatmulOptions<T>& options);

template <class T>
void multiply_columns(const sparse::Packed<T>& a, const Array<const T>& x, const Array<T>& y,
                      const SparseMatmulOptions<T>& options);

/// r = b - A x, computed in twice T's precision and rounded once.
template <class T, class Index>
void residual(const sparse::Csr<T, Index>& a, const Array<const T>& x, const Array<const T>& b,
              const Array<T>& r);

}  // namespace cusk::detail
