#pragma once

// SciPy's one-call solvers: `auto [x, report] = linalg::gmres(A, b, {.rtol = 1e-10})`. A is a
// sparse matrix, a dense one or a LinearOperator. As in SciPy, there is no preconditioner unless
// the options ask for one, but lsqr and lsmr scale columns that differ widely.

#include <type_traits>
#include <utility>

#include <cusk/linalg/solver.hpp>

namespace cusk {
namespace linalg {

template <class T>
struct Solution {
  Array<T> x;
  Report report;
};

}  // namespace linalg

namespace detail {

/// Without a guess, it is zero.
template <class T>
linalg::Solution<T> solve_once(linalg::Method method, const linalg::LinearOperator<T>& a,
                               const Array<const T>& b, const Array<const T>* guess,
                               linalg::SolverOptions options);

}  // namespace detail

namespace linalg {

// `name(A, b, options)` and `name(A, b, x0, options)`, which leaves x0 as it is.
#define CUSK_METHOD(name)                                                                       \
  template <ArrayLike B, detail::Scalar T = typename std::remove_cvref_t<B>::value_type>        \
  Solution<T> name(const std::type_identity_t<LinearOperator<T>>& a, B&& b,                     \
                   const SolverOptions& options = {}) {                                         \
    return detail::solve_once<T>(Method::name, a, std::forward<B>(b).eval(), nullptr, options); \
  }                                                                                             \
  template <ArrayLike B, detail::Scalar T = typename std::remove_cvref_t<B>::value_type,        \
            ArrayLikeOf<T> X>                                                                   \
  Solution<T> name(const std::type_identity_t<LinearOperator<T>>& a, B&& b, X&& x0,             \
                   const SolverOptions& options = {}) {                                         \
    const Array<const T> guess = std::forward<X>(x0).eval();                                    \
    return detail::solve_once<T>(Method::name, a, std::forward<B>(b).eval(), &guess, options);  \
  }
CUSK_METHOD(cg)
CUSK_METHOD(cg_single_reduction)
CUSK_METHOD(fcg)
CUSK_METHOD(minres)
CUSK_METHOD(gmres)
CUSK_METHOD(fgmres)
CUSK_METHOD(bicgstab)
CUSK_METHOD(idr)
CUSK_METHOD(lsqr)
CUSK_METHOD(lsmr)
#undef CUSK_METHOD

}  // namespace linalg
}  // namespace cusk
