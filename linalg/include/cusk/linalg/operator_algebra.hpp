#pragma once

// Operators that are made of others: `A + 2.0 * B`, `matmul(A, B)` and `block_operator`. Nothing is
// computed until the result is applied, and it shares its operands. Those may be operators,
// matrices, solvers and factors, of one scalar type and on one device. Two matrices alone keep
// their own arithmetic, so make one of them a LinearOperator first.

#include <concepts>
#include <optional>
#include <type_traits>
#include <vector>

#include <cusk/linalg/linear_operator.hpp>

namespace cusk {
namespace detail {

template <class A>
using OperatorFor = linalg::LinearOperator<typename A::value_type>;

template <class A>
concept OperatorLike =
    Scalar<typename A::value_type> && std::convertible_to<const A&, OperatorFor<A>>;

/// An operator, a solver or factors: whatever has no arithmetic of its own.
template <class A>
concept NoMatrix = OperatorLike<A> &&
    (std::derived_from<A, OperatorFor<A>> || requires(const A& a) { a.operator OperatorFor<A>(); });

template <class A, class B>
concept Composable = OperatorLike<A> && OperatorLike<B> &&
    std::same_as<OperatorFor<A>, OperatorFor<B>> &&(NoMatrix<A> || NoMatrix<B>);

template <class T>
linalg::LinearOperator<T> operator_sum(const linalg::LinearOperator<T>& a,
                                       const linalg::LinearOperator<T>& b);
template <class T>
linalg::LinearOperator<T> scaled_operator(T factor, const linalg::LinearOperator<T>& a);
template <class T>
linalg::LinearOperator<T> operator_product(const linalg::LinearOperator<T>& a,
                                           const linalg::LinearOperator<T>& b);

}  // namespace detail

namespace linalg {

template <class A, class B>
requires detail::Composable<A, B> detail::OperatorFor<A>
operator+(const A& a, const B& b) { return detail::operator_sum<typename A::value_type>(a, b); }

template <detail::NoMatrix A>
detail::OperatorFor<A> operator*(typename A::value_type factor, const A& a) {
  return detail::scaled_operator<typename A::value_type>(factor, a);
}

template <detail::NoMatrix A>
detail::OperatorFor<A> operator*(const A& a, typename A::value_type factor) {
  return factor * a;
}

template <detail::NoMatrix A>
detail::OperatorFor<A> operator/(const A& a, typename A::value_type divisor) {
  return (typename A::value_type(1) / divisor) * a;
}

template <detail::NoMatrix A>
detail::OperatorFor<A> operator-(const A& a) {
  return typename A::value_type(-1) * a;
}

template <class A, class B>
requires detail::Composable<A, B> detail::OperatorFor<A>
operator-(const A& a, const B& b) {
  using T = typename A::value_type;
  return a + detail::scaled_operator<T>(-1, b);
}

/// The identity of n rows, as in `A - sigma * identity_operator<double>(n)`.
template <detail::Scalar T>
LinearOperator<T> identity_operator(std::int64_t n, Device device = Device::current());

/// One operator from rows of blocks, as in `block_operator<double>({{K, Bt}, {B, {}}})`. An empty
/// block is zero, and each row and column needs one that is not.
template <detail::Scalar T>
LinearOperator<T> block_operator(
    const std::vector<std::vector<std::optional<LinearOperator<T>>>>& blocks);

}  // namespace linalg

/// The operator A B. With an array on the right, `matmul` is the product with a vector instead.
template <class A, class B>
requires detail::Composable<A, B> &&
    (!ArrayLike<B>)detail::OperatorFor<A> matmul(const A& a, const B& b) {
  return detail::operator_product<typename A::value_type>(a, b);
}

}  // namespace cusk
