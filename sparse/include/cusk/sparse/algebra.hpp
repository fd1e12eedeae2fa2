#pragma once

// Entry-wise algebra, and parts of a matrix. A result's pattern never depends on the values.

#include <cstdint>
#include <type_traits>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail::csr {

enum class Op : std::uint8_t { first, conjugate, negate, add, subtract, multiply, divide };

/// `op` is add or subtract.
Matrix merge(Op op, const Matrix& a, const Matrix& b);
Matrix negate(const Matrix& a);

/// `op` is multiply or divide, and `factor` is 0-d.
Matrix scale(Op op, const Matrix& a, const UntypedArray& factor);
void scale_in_place(Op op, const Matrix& a, const UntypedArray& factor);
Matrix scale_along(int axis, const Matrix& a, const UntypedArray& factors);

Matrix triangle(const Matrix& a, std::int64_t k, bool lower);
Matrix permute(const Matrix& a, const UntypedArray& rows, const UntypedArray& columns);

}  // namespace cusk::detail::csr

namespace cusk::sparse {

/// These store every entry that either operand stores, also where it is zero.
template <class T, class Index>
Csr<T, Index> operator+(const Csr<T, Index>& a, const Csr<T, Index>& b) {
  return Csr<T, Index>(merge(detail::csr::Op::add, a.untyped(), b.untyped()));
}
template <class T, class Index>
Csr<T, Index> operator-(const Csr<T, Index>& a, const Csr<T, Index>& b) {
  return Csr<T, Index>(merge(detail::csr::Op::subtract, a.untyped(), b.untyped()));
}

/// `a` gets new arrays, as Csr describes.
template <class T, class Index>
void operator+=(Csr<T, Index>& a, const Csr<T, Index>& b) {
  a.become(a + b);
}
template <class T, class Index>
void operator-=(Csr<T, Index>& a, const Csr<T, Index>& b) {
  a.become(a - b);
}

template <class T, class Index>
Csr<T, Index> transpose(const Csr<T, Index>& a) {
  return a.transpose();
}
template <class T, class Index>
Csr<T, Index> conj(const Csr<T, Index>& a) {
  return a.conj();
}

/// The element-wise product, with the entries that both store.
template <class T, class Index>
Csr<T, Index> multiply(const Csr<T, Index>& a, const Csr<T, Index>& b) {
  return a.multiply(b);
}

template <class T, class Index>
Csr<T, Index> operator-(const Csr<T, Index>& a) {
  return Csr<T, Index>(negate(a.untyped()));
}

// `A * s` and `A / s`, and in place `A *= s` and `A /= s`. None waits. A part such as `A(i)` is a
// copy, so scaling it in place does not compile.
#define CUSK_SCALING(symbol, op)                                                          \
  template <class T, class Index>                                                         \
  Csr<T, Index> operator symbol(const Csr<T, Index>& a, std::type_identity_t<T> factor) { \
    using namespace detail::csr;                                                          \
    return Csr<T, Index>(scale(Op::op, a.untyped(), scalar_on(a.device(), factor)));      \
  }                                                                                       \
  template <class T, class Index>                                                         \
  void operator symbol##=(const Csr<T, Index>& a, std::type_identity_t<T> factor) {       \
    using namespace detail::csr;                                                          \
    scale_in_place(Op::op, a.untyped(), scalar_on(a.device(), factor));                   \
  }                                                                                       \
  template <class T, class Index>                                                         \
  void operator symbol##=(Csr<T, Index>&& copy, std::type_identity_t<T> factor) = delete;
CUSK_SCALING(*, multiply)
CUSK_SCALING(/, divide)
#undef CUSK_SCALING

template <class T, class Index>
Csr<T, Index> operator*(std::type_identity_t<T> factor, const Csr<T, Index>& a) {
  return a * factor;
}

/// diag(d) A and A diag(d). Neither waits.
template <class T, class Index>
Csr<T, Index> scale_rows(const Csr<T, Index>& a, const std::type_identity_t<Array<const T>>& d) {
  return Csr<T, Index>(scale_along(0, a.untyped(), d.untyped()));
}
template <class T, class Index>
Csr<T, Index> scale_columns(const Csr<T, Index>& a, const std::type_identity_t<Array<const T>>& d) {
  return Csr<T, Index>(scale_along(1, a.untyped(), d.untyped()));
}

/// The entries on and below (tril) or above (triu) diagonal `k`.
template <class T, class Index>
Csr<T, Index> tril(const Csr<T, Index>& a, std::int64_t k = 0) {
  return Csr<T, Index>(triangle(a.untyped(), k, true));
}
template <class T, class Index>
Csr<T, Index> triu(const Csr<T, Index>& a, std::int64_t k = 0) {
  return Csr<T, Index>(triangle(a.untyped(), k, false));
}

/// SciPy's `A[rows][:, columns]`. Indices may repeat, and negative ones count from the end.
template <class T, class Index>
Csr<T, Index> submatrix(const Csr<T, Index>& a, const detail::csr::Integers& rows,
                        const detail::csr::Integers& columns) {
  return Csr<T, Index>(detail::csr::submatrix(a.untyped(), rows.array, columns.array));
}

/// The same for permutations, which it checks: entry (i, j) is A's (rows[i], columns[j]).
template <class T, class Index>
Csr<T, Index> permute(const Csr<T, Index>& a, const detail::csr::Integers& rows,
                      const detail::csr::Integers& columns) {
  return Csr<T, Index>(detail::csr::permute(a.untyped(), rows.array, columns.array));
}
template <class T, class Index>
Csr<T, Index> permute(const Csr<T, Index>& a, const detail::csr::Integers& order) {
  return permute(a, order, order);
}

}  // namespace cusk::sparse
