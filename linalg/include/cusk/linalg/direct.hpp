#pragma once

// Sparse LU, in double precision whatever the matrix's type. Where cusk was built with cuDSS, that
// takes large matrices on a GPU. SuperLU takes all others, on the host. Everything here waits.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/linear_operator.hpp>

namespace cusk::detail {
template <class T>
class SparseInverse;
}

namespace cusk::linalg {

struct SparseLuOptions {
  detail::ByName by_name{};

  /// The most bytes for the factors, as predicted from the pattern. By default the host's memory.
  std::optional<std::size_t> memory_limit = std::nullopt;

  /// As in FactorOptions, for double precision. It also lets `solve` return any finite x.
  bool allow_ill_conditioned = false;
};

/// The factors of a square matrix, as a shared handle. It keeps its own copy of the values. As an
/// operator, it multiplies with the inverse, and refines only where cuDSS has factored a matrix
/// near A.
template <detail::Scalar T>
class SparseLu : public LinearOperator<T> {
 public:
  /// Throws LinAlgError, which names the column, for a singular matrix, and also for one that is
  /// singular to double precision; OutOfMemoryError past the limit; and ValueError for a NaN or an
  /// infinity.
  explicit SparseLu(const LinearOperator<T>& a, const SparseLuOptions& options = {});

  // Moving copies the handle, so the source stays usable.
  SparseLu(const SparseLu&) = default;
  SparseLu& operator=(const SparseLu&) = default;

  /// b is a vector, or has one in each column. x is refined until its residual stops falling.
  /// Throws LinAlgError if that leaves over a hundredth of b. Threads may call this at once.
  Array<T> solve(const Array<const T>& b, Trans trans = Trans::none) const;

  /// Factors new values, and orders anew only if the pattern or the small diagonal entries have
  /// changed. Every handle sees it. If it throws, so does each use until an update succeeds.
  void update(const LinearOperator<T>& a);

  /// The entries of L and U.
  std::int64_t nnz() const;

  /// The matrix's GPU, or the host. A solve copies its vectors there and back.
  Device factored_on() const;

 private:
  explicit SparseLu(std::shared_ptr<detail::SparseInverse<T>> inverse);

  std::shared_ptr<detail::SparseInverse<T>> inverse_;
  bool allows_ill_conditioned_ = false;
};

template <class Matrix>
SparseLu(Matrix, SparseLuOptions = {}) -> SparseLu<typename Matrix::value_type>;

template <class Matrix, detail::Scalar T = typename Matrix::value_type>
SparseLu<T> splu(const Matrix& a, const SparseLuOptions& options = {}) {
  return SparseLu<T>(a, options);
}

template <class Matrix, ArrayLikeOf<typename Matrix::value_type> B>
Array<typename Matrix::value_type> spsolve(const Matrix& a, B&& b,
                                           const SparseLuOptions& options = {}) {
  return linalg::splu(a, options).solve(std::forward<B>(b).eval());
}

}  // namespace cusk::linalg
