#pragma once

// What can be learnt of a square operator from its products. Everything here waits.

#include <cstdint>
#include <type_traits>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk::linalg {

/// Times as `linspace` spaces them.
struct Times {
  double start = 0;
  double stop = 1;
  std::int64_t num = 50;
  bool endpoint = true;
};

struct OnenormestOptions {
  detail::ByName by_name{};
  std::int64_t t = 2;      ///< The vectors in each step, up to 1,000. More give a better estimate.
  std::int64_t itmax = 5;  ///< The most steps.
};

}  // namespace cusk::linalg

namespace cusk::detail {

template <class T>
Array<T> expm_multiply(const linalg::LinearOperator<T>& a, const Array<const T>& b,
                       const linalg::Times& times);
template <class T>
double onenormest(const linalg::LinearOperator<T>& a, const linalg::OnenormestOptions& options);

}  // namespace cusk::detail

namespace cusk::linalg {

/// exp(t A) b at each of the times, along a new first axis. b is a vector, or has one in each
/// column. The work grows with |t A|; past 10^7 it throws ValueError.
template <ArrayLike B, detail::Scalar T = typename std::remove_cvref_t<B>::value_type>
Array<T> expm_multiply(const std::type_identity_t<LinearOperator<T>>& a, B&& b,
                       const Times& times) {
  return detail::expm_multiply<T>(a, std::forward<B>(b).eval(), times);
}

/// The same at one time, in b's shape.
template <ArrayLike B, detail::Scalar T = typename std::remove_cvref_t<B>::value_type>
Array<T> expm_multiply(const std::type_identity_t<LinearOperator<T>>& a, B&& b, double t = 1) {
  return linalg::expm_multiply(a, std::forward<B>(b), Times{t, t, 1})(0);
}

/// A lower bound for the 1-norm, which is mostly exact. A function needs its `rmatvec`.
template <class Matrix, detail::Scalar T = typename std::remove_cvref_t<Matrix>::value_type>
double onenormest(Matrix&& a, const OnenormestOptions& options = {}) {
  return detail::onenormest<T>(std::forward<Matrix>(a), options);
}

}  // namespace cusk::linalg
