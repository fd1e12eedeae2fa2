#pragma once

// A few eigenvalues or singular values of a sparse matrix, a dense one or a LinearOperator.
// Everything here waits. Failing to converge is a status, not an exception.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/linalg/report.hpp>

namespace cusk::detail {

/// An array of any scalar type, or none.
struct AnyArray {
  AnyArray() = default;

  template <ArrayLike A>
  AnyArray(A&& given)  // NOLINT(bugprone-forwarding-reference-overload): never an AnyArray
      : held(std::forward<A>(given).eval().untyped()) {}

  std::optional<UntypedArray> held;
};

}  // namespace cusk::detail

namespace cusk::linalg {

/// With a `sigma`, these speak of 1 / (lambda - sigma), as in SciPy.
enum class Which : std::uint8_t {
  largest_magnitude,
  smallest_magnitude,
  largest,  ///< By the real part.
  smallest,
  largest_imaginary,  ///< For eigs. Of a real matrix, by that part's magnitude.
  smallest_imaginary,
};

struct EigsOptions {
  detail::ByName by_name{};

  /// The Hermitian positive definite matrix of A x = lambda M x. It may be semidefinite where the
  /// search shifts and inverts, as it does for the values near a `sigma`.
  detail::AnyOperator M{};  // NOLINT(readability-identifier-naming): SciPy's name

  std::optional<std::complex<double>> sigma = std::nullopt;  ///< Finds the eigenvalues near it.
  Which which = Which::largest_magnitude;
  detail::AnyArray v0{};                               ///< By default a fixed random vector.
  std::optional<std::int64_t> ncv = std::nullopt;      ///< The basis vectors: 2 k + 20.
  std::optional<std::int64_t> maxiter = std::nullopt;  ///< The restarts: 10,000.

  /// A pair has converged when |A x - lambda M x| <= tol |lambda M x|, or is at the level of
  /// rounding. Its value must also have an estimated relative error of at most max(1e-3, 10 tol),
  /// or be zero within rounding. By default 1e-8, or 1e-5 in single precision.
  std::optional<double> tol = std::nullopt;

  // As in SolverOptions.
  PrecondOptions precond_options{};
  NullSpace near_null_space{};
  std::optional<std::size_t> direct_memory_limit = std::nullopt;
  Hints hints{};
};

// NOLINTBEGIN(readability-identifier-naming): SciPy's names
struct LobpcgOptions {
  detail::ByName by_name{};
  detail::AnyOperator B{};  ///< The Hermitian positive definite matrix of A x = lambda B x.
  detail::AnyOperator M{};  ///< An approximation of A's inverse, such as a Preconditioner.
  detail::AnyArray Y{};     ///< Columns to which the eigenvectors must be B-orthogonal.
  std::optional<double> tol = std::nullopt;  ///< As in EigsOptions.
  std::int64_t maxiter = 1000;
  bool largest = true;
};
// NOLINTEND(readability-identifier-naming)

struct SvdsOptions {
  detail::ByName by_name{};
  std::optional<std::int64_t> ncv = std::nullopt;

  /// A triplet has converged when |A v - s u| and |A^H u - s v| are at most tol s, or at the level
  /// of rounding.
  std::optional<double> tol = std::nullopt;

  Which which = Which::largest;
  std::optional<std::int64_t> maxiter = std::nullopt;
};

struct EigenReport {
  /// converged, iteration_limit, stagnated or not_finite.
  Status status = Status::iteration_limit;

  std::int64_t iterations = 0;  ///< Restarts, or the steps of LOBPCG.
  std::int64_t products = 0;    ///< With A, or solves with it, apart from the checks.

  /// |A x - lambda M x| / |M x| for each pair, recomputed from the vectors that are returned.
  std::vector<double> residuals{};

  std::string method{};
  std::string reason{};  ///< Why it did not converge, and what to try; empty if it did.
  std::string note{};    ///< Says so if values have converged, but are lost in the rounding.

  /// How far each value may be from a true one.
  std::vector<double> error_estimates{};

  std::vector<std::string> unused_options{};  ///< The hints that no method has read.

  bool converged() const { return status == Status::converged; }
};

std::string to_string(const EigenReport& report);
std::ostream& operator<<(std::ostream& out, const EigenReport& report);

/// An eigenvector in each column. After a failure, the best that were found.
template <class Value, class T>
struct Eigenpairs {
  Array<Value> eigenvalues{};
  Array<T> eigenvectors{};
  EigenReport report{};
};

/// s falls.
template <class T>
struct SingularTriplets {
  Array<T> u{};
  Array<detail::Real<T>> s{};
  Array<T> vh{};
  EigenReport report{};
};

}  // namespace cusk::linalg

namespace cusk::detail::eigen {

template <class T>
using HermitianPairs = linalg::Eigenpairs<Real<T>, T>;
template <class T>
using GeneralPairs = linalg::Eigenpairs<std::complex<Real<T>>, std::complex<Real<T>>>;

template <class T>
HermitianPairs<T> eigsh(const linalg::LinearOperator<T>& a, std::int64_t k,
                        const linalg::EigsOptions& options);
template <class T>
GeneralPairs<T> eigs(const linalg::LinearOperator<T>& a, std::int64_t k,
                     const linalg::EigsOptions& options);
template <class T>
HermitianPairs<T> lobpcg(const linalg::LinearOperator<T>& a, const Array<const T>& x,
                         const linalg::LobpcgOptions& options);
template <class T>
linalg::SingularTriplets<T> svds(const linalg::LinearOperator<T>& a, std::int64_t k,
                                 const linalg::SvdsOptions& options);

template <class Matrix>
using ScalarOf = typename std::remove_cvref_t<Matrix>::value_type;

}  // namespace cusk::detail::eigen

namespace cusk::linalg {

/// k eigenpairs of a Hermitian A, rising, with M-orthonormal vectors. Throws LinAlgError for a
/// matrix that is not Hermitian.
template <class Matrix, detail::Scalar T = detail::eigen::ScalarOf<Matrix>>
detail::eigen::HermitianPairs<T> eigsh(Matrix&& a, std::int64_t k = 6,
                                       const EigsOptions& options = {}) {
  return detail::eigen::eigsh<T>(std::forward<Matrix>(a), k, options);
}

/// k complex eigenpairs of any square A, by rising real part, with vectors of M-norm one.
template <class Matrix, detail::Scalar T = detail::eigen::ScalarOf<Matrix>>
detail::eigen::GeneralPairs<T> eigs(Matrix&& a, std::int64_t k = 6,
                                    const EigsOptions& options = {}) {
  return detail::eigen::eigs<T>(std::forward<Matrix>(a), k, options);
}

/// An eigenpair of a Hermitian A for each starting vector in x's columns, the outermost first.
template <class Matrix, detail::Scalar T = detail::eigen::ScalarOf<Matrix>, ArrayLikeOf<T> X>
detail::eigen::HermitianPairs<T> lobpcg(Matrix&& a, X&& x, const LobpcgOptions& options = {}) {
  return detail::eigen::lobpcg<T>(std::forward<Matrix>(a), std::forward<X>(x).eval(), options);
}

/// A function needs its `rmatvec`.
template <class Matrix, detail::Scalar T = detail::eigen::ScalarOf<Matrix>>
SingularTriplets<T> svds(Matrix&& a, std::int64_t k = 6, const SvdsOptions& options = {}) {
  return detail::eigen::svds<T>(std::forward<Matrix>(a), k, options);
}

}  // namespace cusk::linalg
