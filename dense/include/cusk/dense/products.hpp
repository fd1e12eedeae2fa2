#pragma once

// Products of arrays, on cuBLAS and BLAS for floats. None of them waits.

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/elementwise.hpp>
#include <cusk/dense/reductions.hpp>
#include <cusk/dense/shapes.hpp>

namespace cusk {

struct MatmulOptions {
  detail::ByName by_name{};

  /// Lets a GPU round single-precision factors to 10 fraction bits, for its tensor cores.
  bool tf32 = false;
};

namespace detail::dense {

UntypedArray matmul(const Term& a, const Term& b, const MatmulOptions& options);
UntypedArray dot(const Term& a, const Term& b);
UntypedArray vdot(const Term& a, const Term& b);
UntypedArray outer(const Term& a, const Term& b);
UntypedArray kron(const Term& a, const Term& b);
UntypedArray cross(const Term& a, const Term& b, std::int64_t axis);
UntypedArray tensordot(const Term& a, const Term& b, std::int64_t axes);
UntypedArray tensordot(const Term& a, const Term& b, const Axes& a_axes, const Axes& b_axes);
UntypedArray einsum(std::string_view subscripts, const Arrays& operands, DType dtype);

constexpr DType promote_all(std::initializer_list<DType> types) {
  DType common = boolean;
  for (const DType type : types) common = promote(common, type);
  return common;
}

}  // namespace detail::dense

#define CUSK_PRODUCT(name, ...)                              \
  using namespace detail::dense;                             \
  return ArrayOf<id_of(promoted<A, B>)>(detail::dense::name( \
      term_of(std::forward<A>(a)), term_of(std::forward<B>(b)) __VA_OPT__(, ) __VA_ARGS__))

/// Python's `a @ b`. Leading axes broadcast, and a transposed view is not copied.
template <ArrayLike A, ArrayLike B>
auto matmul(A&& a, B&& b, const MatmulOptions& options = {}) {
  CUSK_PRODUCT(matmul, options);
}

/// Sums over a's last axis and b's last but one, or its only one. Conjugates nothing.
template <ArrayLike A, ArrayLike B>
auto dot(A&& a, B&& b) {
  CUSK_PRODUCT(dot, );
}

/// sum(conj(a) * b), of the flattened arrays.
template <ArrayLike A, ArrayLike B>
auto vdot(A&& a, B&& b) {
  CUSK_PRODUCT(vdot, );
}

template <ArrayLike A, ArrayLike B>
auto outer(A&& a, B&& b) {
  CUSK_PRODUCT(outer, );
}

template <ArrayLike A, ArrayLike B>
auto kron(A&& a, B&& b) {
  CUSK_PRODUCT(kron, );
}

/// Of vectors with three components along `axis`.
template <ArrayLike A, ArrayLike B>
auto cross(A&& a, B&& b, std::int64_t axis = -1) {
  static_assert(detail::dense::promoted<A, B> != detail::dense::boolean, "bool cannot subtract");
  CUSK_PRODUCT(cross, axis);
}

/// Sums over a's last `axes` axes and b's first, or over two lists of axes.
template <ArrayLike A, ArrayLike B>
auto tensordot(A&& a, B&& b, std::int64_t axes = 2) {
  CUSK_PRODUCT(tensordot, axes);
}
template <ArrayLike A, ArrayLike B>
auto tensordot(A&& a, B&& b, const Axes& a_axes, const Axes& b_axes) {
  CUSK_PRODUCT(tensordot, a_axes, b_axes);
}

#undef CUSK_PRODUCT

/// `einsum("ij,jk->ik", a, b)`, with NumPy's notation. Operands are contracted in pairs, the
/// smallest result first. The result is always a new array.
template <ArrayLike First, ArrayLike... Rest>
auto einsum(std::string_view subscripts, First&& first, Rest&&... rest) {
  using namespace detail::dense;
  constexpr detail::DType result = promote_all({dtype<First>, dtype<Rest>...});
  return ArrayOf<id_of(result)>(detail::dense::einsum(
      subscripts, {array_of(std::forward<First>(first)), array_of(std::forward<Rest>(rest))...},
      result));
}

template <ArrayLike A>
auto trace(A&& a, std::int64_t offset = 0, std::int64_t axis1 = 0, std::int64_t axis2 = 1) {
  return cusk::sum(cusk::diagonal(std::forward<A>(a), offset, axis1, axis2), -1);
}

}  // namespace cusk
