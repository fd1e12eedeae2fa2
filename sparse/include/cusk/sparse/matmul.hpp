#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/sparse/csr.hpp>
#include <cusk/sparse/detail/via_csr.hpp>
#include <cusk/sparse/packed.hpp>
#include <cusk/sparse/product_plan.hpp>

namespace cusk {

template <class T>
struct SparseMatmulOptions {
  detail::ByName by_name{};
  detail::Weak<T> alpha = 1;
  detail::Weak<T> beta = 0;  ///< At zero, the output's old values are not read.
};

namespace detail {

template <class M>
inline constexpr bool is_sparse_operand = false;
template <class T, class Index>
inline constexpr bool is_sparse_operand<sparse::Csr<T, Index>> = true;
template <class T>
inline constexpr bool is_sparse_operand<sparse::Packed<T>> = true;

/// Coo, Csc and Bsr.
template <class M>
concept OtherFormat =
    std::derived_from<M, ViaCsr<M, typename M::value_type, typename M::index_type>>;

template <class M>
concept SparseOperand = is_sparse_operand<M> || OtherFormat<M>;

template <class M, class T>
void sparse_matmul(const M& a, const Array<const T>& x, const Array<T>& y,
                   const SparseMatmulOptions<T>& options);

}  // namespace detail

/// y = alpha A x + beta y, where x and y are vectors or matrices of any strides, and may overlap.
/// The result repeats bit for bit. Does not wait for a Csr or Packed matrix; another format is
/// converted at each call.
template <detail::SparseOperand M, ArrayLikeOf<typename M::value_type> X>
void matmul(const M& a, X&& x, const Array<typename M::value_type>& y,
            const SparseMatmulOptions<typename M::value_type>& options = {}) {
  if constexpr (detail::OtherFormat<M>) {
    cusk::matmul(a.to_csr(), std::forward<X>(x), y, options);
  } else {
    detail::sparse_matmul<M, typename M::value_type>(a, std::forward<X>(x).eval(), y, options);
  }
}

/// A x, in a new array.
template <detail::SparseOperand M, ArrayLikeOf<typename M::value_type> X>
Array<typename M::value_type> matmul(const M& a, X&& x) {
  const auto factor = std::forward<X>(x).eval();
  const Shape shape = factor.ndim() == 2 ? Shape(a.shape(0), factor.shape(1)) : Shape(a.shape(0));
  auto y = empty<typename M::value_type>(shape, a.device());
  cusk::matmul(a, factor, y);
  return y;
}

/// x A, through a transpose of A.
template <class T, class Index, ArrayLikeOf<T> X>
Array<T> matmul(X&& x, const sparse::Csr<T, Index>& a) {
  const auto factor = std::forward<X>(x).eval();
  if (factor.ndim() == 0 || factor.ndim() > 2 || factor.shape(factor.ndim() - 1) != a.shape(0)) {
    throw ShapeError("cannot multiply shapes " + to_string(factor.shape()) + " and " +
                     to_string(a.shape()));
  }
  return ascontiguousarray(cusk::matmul(a.transpose(), factor.transpose()).transpose());
}

namespace sparse {
using cusk::matmul;
}

}  // namespace cusk
