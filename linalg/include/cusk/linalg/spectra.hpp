#pragma once

// Eigenvalues and singular values of dense matrices, and what follows from them. Batches, waiting
// and errors are as in factorizations.hpp.

#include <complex>
#include <cstdint>
#include <optional>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/linalg/detail/operands.hpp>

namespace cusk::linalg {

struct SvdOptions {
  detail::ByName by_name{};
  bool full_matrices = true;
};

struct EighOptions {
  detail::ByName by_name{};
  bool lower = true;  ///< The other triangle is not read.
};

/// A singular value counts if it is above atol + rtol times the largest.
struct RankOptions {
  detail::ByName by_name{};
  double atol = 0;

  /// By default the longer side times epsilon, or zero if there is an atol.
  std::optional<double> rtol = std::nullopt;
};

/// a = u diag(s) vh, with s falling.
template <class T>
struct Svd {
  Array<T> u{};
  Array<detail::Real<T>> s{};
  Array<T> vh{};

  /// The least-squares solution of least norm.
  Array<T> solve(const Array<const T>& b, const RankOptions& options = {}) const;
};

/// Rising eigenvalues, and an eigenvector in each column.
template <class T>
struct Eigh {
  Array<detail::Real<T>> eigenvalues{};
  Array<T> eigenvectors{};
};

/// In no particular order, with a unit eigenvector in each column.
template <class R>
struct Eig {
  Array<std::complex<R>> eigenvalues{};
  Array<std::complex<R>> eigenvectors{};
};

template <class T>
struct Lstsq {
  Array<T> x{};
  Array<detail::Real<T>> residuals{};  ///< |b - a x|^2 for each column of b, whatever the rank.
  Array<std::int64_t> rank{};
  Array<detail::Real<T>> s{};
};

}  // namespace cusk::linalg

namespace cusk::detail::factor {

template <class T>
linalg::Svd<T> svd(const Array<const T>& a, const linalg::SvdOptions& options);
template <class T>
Array<Real<T>> svdvals(const Array<const T>& a);
template <class T>
linalg::Eigh<T> eigh(const Array<const T>& a, const std::optional<Array<const T>>& b,
                     const linalg::EighOptions& options, bool wants_vectors);
template <class T>
linalg::Eig<Real<T>> eig(const Array<const T>& a, bool wants_vectors);
template <class T>
linalg::Lstsq<T> lstsq(const Array<const T>& a, const Array<const T>& b,
                       const linalg::RankOptions& options);
template <class T>
Array<T> pinv(const Array<const T>& a, const linalg::RankOptions& options);
template <class T>
Array<std::int64_t> matrix_rank(const Array<const T>& a, const linalg::RankOptions& options);

}  // namespace cusk::detail::factor

namespace cusk::linalg {

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Svd<T> svd(A&& a, const SvdOptions& options = {}) {
  return detail::factor::svd<T>(detail::factor::input<T>(std::forward<A>(a)), options);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<detail::Real<T>> svdvals(A&& a) {
  return detail::factor::svdvals<T>(detail::factor::input<T>(std::forward<A>(a)));
}

/// Of a Hermitian matrix.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Eigh<T> eigh(A&& a, const EighOptions& options = {}) {
  return detail::factor::eigh<T>(detail::factor::input<T>(std::forward<A>(a)), {}, options, true);
}

/// a v = w b v, for a positive definite b. The vectors are orthonormal in b's inner product.
template <ArrayLike A, ArrayLike B, class T = detail::factor::ScalarFor<A, B>>
Eigh<T> eigh(A&& a, B&& b, const EighOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::eigh<T>(input<T>(std::forward<A>(a)), input<T>(std::forward<B>(b)),
                                 options, true);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<detail::Real<T>> eigvalsh(A&& a, const EighOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::eigh<T>(input<T>(std::forward<A>(a)), {}, options, false).eigenvalues;
}

template <ArrayLike A, ArrayLike B, class T = detail::factor::ScalarFor<A, B>>
Array<detail::Real<T>> eigvalsh(A&& a, B&& b, const EighOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::eigh<T>(input<T>(std::forward<A>(a)), input<T>(std::forward<B>(b)),
                                 options, false)
      .eigenvalues;
}

/// Always complex, as in SciPy.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Eig<detail::Real<T>> eig(A&& a) {
  return detail::factor::eig<T>(detail::factor::input<T>(std::forward<A>(a)), true);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<std::complex<detail::Real<T>>> eigvals(A&& a) {
  return detail::factor::eig<T>(detail::factor::input<T>(std::forward<A>(a)), false).eigenvalues;
}

/// The x of least norm that minimizes |b - a x|. b is as for solve. Without options, columns that
/// are independent once they are scaled to equal norms give full rank.
template <ArrayLike A, ArrayLike B, class T = detail::factor::ScalarFor<A, B>>
Lstsq<T> lstsq(A&& a, B&& b, const RankOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::lstsq<T>(input<T>(std::forward<A>(a)), input<T>(std::forward<B>(b)),
                                  options);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<T> pinv(A&& a, const RankOptions& options = {}) {
  return detail::factor::pinv<T>(detail::factor::input<T>(std::forward<A>(a)), options);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<std::int64_t> matrix_rank(A&& a, const RankOptions& options = {}) {
  return detail::factor::matrix_rank<T>(detail::factor::input<T>(std::forward<A>(a)), options);
}

}  // namespace cusk::linalg
