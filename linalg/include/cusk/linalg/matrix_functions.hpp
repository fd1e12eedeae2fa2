#pragma once

// Norms, powers and the exponential of dense matrices. Batches and errors are as in
// factorizations.hpp.

#include <concepts>
#include <cstdint>
#include <utility>

#include <cusk/linalg/detail/operands.hpp>

namespace cusk::linalg {

/// The order of a matrix norm: ±1, ±2, ±infinity, "fro" or "nuc". Any other throws ValueError.
class MatrixOrder {
 public:
  MatrixOrder(double ord);
  template <std::integral I>
  MatrixOrder(I ord) : MatrixOrder(static_cast<double>(ord)) {}
  MatrixOrder(const char* name);

  // For cusk's own modules.
  enum class Kind : std::uint8_t { number, frobenius, nuclear };
  Kind kind() const { return kind_; }
  double number() const { return number_; }

 private:
  Kind kind_ = Kind::number;
  double number_ = 0;
};

}  // namespace cusk::linalg

namespace cusk::detail::factor {

template <class T>
Array<Real<T>> matrix_norm(const Array<const T>& a, linalg::MatrixOrder ord);
template <class T>
Array<Real<T>> cond(const Array<const T>& a, linalg::MatrixOrder p);
UntypedArray matrix_power(const UntypedArray& a, std::int64_t n);
template <class T>
Array<T> expm(const Array<const T>& a);

/// `norm` belongs to the module below, which has no singular values of its own.
bool lend_singular_values() noexcept;
inline const bool has_lent_singular_values = lend_singular_values();

}  // namespace cusk::detail::factor

namespace cusk::linalg {

/// Of each matrix in a batch. The orders ±2 and "nuc" wait.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<detail::Real<T>> matrix_norm(A&& a, MatrixOrder ord = "fro") {
  return detail::factor::matrix_norm<T>(detail::factor::input<T>(std::forward<A>(a)), ord);
}

/// Infinity for a singular matrix. Only the orders ±2 take one that is not square. Waits.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<detail::Real<T>> cond(A&& a, MatrixOrder p = 2) {
  return detail::factor::cond<T>(detail::factor::input<T>(std::forward<A>(a)), p);
}

/// Keeps the element type, so integers take no negative power. A negative one waits.
template <ArrayLike A, std::integral I>
Array<detail::factor::ElementOf<A>> matrix_power(A&& a, I n) {
  return Array<detail::factor::ElementOf<A>>(
      detail::factor::matrix_power(std::forward<A>(a).eval().untyped(), detail::to_int64(n)));
}

/// Computes in double precision. Throws OverflowError if the result is out of range. Waits.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<T> expm(A&& a) {
  return detail::factor::expm<T>(detail::factor::input<T>(std::forward<A>(a)));
}

}  // namespace cusk::linalg
