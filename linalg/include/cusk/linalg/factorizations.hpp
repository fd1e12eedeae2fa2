#pragma once

// Dense systems and their factorizations. A matrix is the last two axes of any view, and the axes
// before those are a batch. Everything here waits. A NaN or an infinity throws ValueError, and a
// pivot that fails LinAlgError. So does a solve with a matrix that is singular to its precision.

#include <cstdint>
#include <memory>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/linalg/detail/operands.hpp>

namespace cusk::linalg {

/// Which system is solved: that of A, of its transpose, or of its conjugate transpose.
enum class Trans : std::uint8_t { none, transpose, adjoint };

struct FactorOptions {
  detail::ByName by_name{};

  /// Lets the factors take the place of a writable `a` that is contiguous, or a transpose of such.
  bool overwrite_a = false;

  /// Solves also where the reciprocal condition number, with rows and columns scaled, is below
  /// epsilon. The solution may then have no right digit.
  bool allow_ill_conditioned = false;
};

struct CholeskyOptions {
  detail::ByName by_name{};
  bool upper = false;  ///< The triangle that is read, and the factor that is returned.
  bool overwrite_a = false;
  bool allow_ill_conditioned = false;  ///< As in FactorOptions, for cho_factor.
};

struct SolveTriangularOptions {
  detail::ByName by_name{};
  Trans trans = Trans::none;
  bool lower = false;                  ///< The other triangle is not read.
  bool unit_diagonal = false;          ///< Nor is the diagonal, if this is set.
  bool allow_ill_conditioned = false;  ///< As in FactorOptions.
};

struct SolveTridiagonalOptions {
  detail::ByName by_name{};
  bool allow_ill_conditioned = false;  ///< As in FactorOptions.
};

enum class QrMode : std::uint8_t { reduced, complete, r };

struct QrOptions {
  detail::ByName by_name{};
  QrMode mode = QrMode::reduced;  ///< With `r`, q is left empty.
};

/// a = p l u.
template <class T>
struct Lu {
  Array<T> p{}, l{}, u{};
};

/// a = q r.
template <class T>
struct Qr {
  Array<T> q{}, r{};

  /// The least-squares solution. Throws LinAlgError unless a's columns are independent.
  Array<T> solve(const Array<const T>& b) const;
};

/// The determinant is sign exp(logabsdet). A singular matrix gives 0 and -infinity.
template <class T>
struct Slogdet {
  Array<T> sign{};
  Array<detail::Real<T>> logabsdet{};
};

}  // namespace cusk::linalg

namespace cusk::detail::factor {

template <class T>
struct LuFactors;
template <class T>
struct Stack;

template <class T>
Array<T> solve(const Input<T>& a, const Array<const T>& b, const linalg::FactorOptions& options);
template <class T>
Array<T> inv(const Input<T>& a, const linalg::FactorOptions& options);
template <class T>
Array<T> det(const Array<const T>& a);
template <class T>
linalg::Slogdet<T> slogdet(const Array<const T>& a);
template <class T>
linalg::Lu<T> lu(const Array<const T>& a);
template <class T>
Array<T> cholesky(const Input<T>& a, const linalg::CholeskyOptions& options);
template <class T>
linalg::Qr<T> qr(const Array<const T>& a, const linalg::QrOptions& options);
template <class T>
Array<T> solve_triangular(const Array<const T>& a, const Array<const T>& b,
                          const linalg::SolveTriangularOptions& options);
template <class T>
Array<T> solve_tridiagonal(const Array<const T>& dl, const Array<const T>& d,
                           const Array<const T>& du, const Array<const T>& b,
                           const linalg::SolveTridiagonalOptions& options);

}  // namespace cusk::detail::factor

namespace cusk::linalg {

template <detail::Scalar T>
class LinearOperator;

/// The pivoted LU factors of square matrices, as a shared handle that threads may use at once.
template <detail::Scalar T>
class LuFactorization {
 public:
  using value_type = T;

  /// b is as for linalg::solve.
  Array<T> solve(const Array<const T>& b, Trans trans = Trans::none) const;

  /// The inverse as an operator. Throws ShapeError for the factors of a batch.
  operator LinearOperator<T>() const;

  // Moving copies the handle, so the source stays usable.
  LuFactorization(const LuFactorization&) = default;
  LuFactorization& operator=(const LuFactorization&) = default;

  // For cusk's own modules.
  LuFactorization(const detail::factor::Input<T>& a, const FactorOptions& options);

 private:
  std::shared_ptr<const detail::factor::LuFactors<T>> factors_;
};

/// The same for Hermitian positive definite matrices.
template <detail::Scalar T>
class CholeskyFactorization {
 public:
  using value_type = T;

  Array<T> solve(const Array<const T>& b) const;
  operator LinearOperator<T>() const;

  CholeskyFactorization(const CholeskyFactorization&) = default;
  CholeskyFactorization& operator=(const CholeskyFactorization&) = default;

  // For cusk's own modules.
  CholeskyFactorization(const detail::factor::Input<T>& a, const CholeskyOptions& options);

 private:
  std::shared_ptr<const detail::factor::Stack<T>> lower_;
};

/// x with a x = b. As in NumPy 2, a one-dimensional b is a vector, and any other holds matrices,
/// whose batch broadcasts with a's.
template <ArrayLike A, ArrayLike B, class T = detail::factor::ScalarFor<A, B>>
Array<T> solve(A&& a, B&& b, const FactorOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::solve<T>(input<T>(std::forward<A>(a)), input<T>(std::forward<B>(b)),
                                  options);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<T> inv(A&& a, const FactorOptions& options = {}) {
  return detail::factor::inv<T>(detail::factor::input<T>(std::forward<A>(a)), options);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<T> det(A&& a) {
  return detail::factor::det<T>(detail::factor::input<T>(std::forward<A>(a)));
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Slogdet<T> slogdet(A&& a) {
  return detail::factor::slogdet<T>(detail::factor::input<T>(std::forward<A>(a)));
}

/// Of any shape, also singular.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Lu<T> lu(A&& a) {
  return detail::factor::lu<T>(detail::factor::input<T>(std::forward<A>(a)));
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
LuFactorization<T> lu_factor(A&& a, const FactorOptions& options = {}) {
  return {detail::factor::input<T>(std::forward<A>(a)), options};
}

/// L with a = L L^H, or with `upper`, L^H.
template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Array<T> cholesky(A&& a, const CholeskyOptions& options = {}) {
  return detail::factor::cholesky<T>(detail::factor::input<T>(std::forward<A>(a)), options);
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
CholeskyFactorization<T> cho_factor(A&& a, const CholeskyOptions& options = {}) {
  return {detail::factor::input<T>(std::forward<A>(a)), options};
}

/// SciPy's spellings of `factors.solve(b)`.
template <class T, ArrayLike B>
Array<T> lu_solve(const LuFactorization<T>& factors, B&& b, Trans trans = Trans::none) {
  return factors.solve(detail::factor::input<T>(std::forward<B>(b)), trans);
}
template <class T, ArrayLike B>
Array<T> cho_solve(const CholeskyFactorization<T>& factors, B&& b) {
  return factors.solve(detail::factor::input<T>(std::forward<B>(b)));
}

template <ArrayLike A, class T = detail::factor::ScalarFor<A>>
Qr<T> qr(A&& a, const QrOptions& options = {}) {
  return detail::factor::qr<T>(detail::factor::input<T>(std::forward<A>(a)), options);
}

template <ArrayLike A, ArrayLike B, class T = detail::factor::ScalarFor<A, B>>
Array<T> solve_triangular(A&& a, B&& b, const SolveTriangularOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::solve_triangular<T>(input<T>(std::forward<A>(a)),
                                             input<T>(std::forward<B>(b)), options);
}

/// Tridiagonal systems, with partial pivoting. The last axis runs along a system: `d` and `b` have
/// n elements there, and the diagonals below and above n - 1. The other axes broadcast.
template <ArrayLike Dl, ArrayLike D, ArrayLike Du, ArrayLike B,
          class T = detail::factor::ScalarFor<Dl, D, Du, B>>
Array<T> solve_tridiagonal(Dl&& dl, D&& d, Du&& du, B&& b,
                           const SolveTridiagonalOptions& options = {}) {
  using detail::factor::input;
  return detail::factor::solve_tridiagonal<T>(
      input<T>(std::forward<Dl>(dl)), input<T>(std::forward<D>(d)), input<T>(std::forward<Du>(du)),
      input<T>(std::forward<B>(b)), options);
}

}  // namespace cusk::linalg
