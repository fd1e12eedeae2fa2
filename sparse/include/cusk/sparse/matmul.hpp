#pragma once

#include <type_traits>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/sparse/csr.hpp>
#include <cusk/sparse/packed.hpp>

namespace cusk {

template <class T>
struct MatmulOptions {
  T alpha = T(1);
  T beta = T(0);  ///< At zero, the output's old values are not read.
};

namespace detail {

template <class M>
inline constexpr bool is_sparse_operand = false;
template <class T, class Index>
inline constexpr bool is_sparse_operand<sparse::Csr<T, Index>> = true;
template <class T>
inline constexpr bool is_sparse_operand<sparse::Packed<T>> = true;

template <class M>
concept SparseOperand = is_sparse_operand<M>;

template <class M, class T>
void sparse_matmul(const M& a, const Array<const T>& x, const Array<T>& y,
                   const MatmulOptions<T>& options);

}  // namespace detail

/// y = alpha A x + beta y, for a Csr or Packed matrix and any one-dimensional views, which may
/// overlap. Does not wait. The result repeats bit for bit.
template <detail::SparseOperand M, ArrayLikeOf<typename M::value_type> X>
void matmul(const M& a, X&& x, const Array<typename M::value_type>& y,
            const MatmulOptions<typename M::value_type>& options = {}) {
  detail::sparse_matmul<M, typename M::value_type>(a, std::forward<X>(x).eval(), y, options);
}

/// A x, in a new array.
template <detail::SparseOperand M, ArrayLikeOf<typename M::value_type> X>
Array<typename M::value_type> matmul(const M& a, X&& x) {
  auto y = empty<typename M::value_type>(a.shape(0), a.device());
  cusk::matmul(a, std::forward<X>(x), y);
  return y;
}

namespace sparse {
using cusk::matmul;
}

}  // namespace cusk
