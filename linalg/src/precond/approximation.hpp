#pragma once

#include <memory>
#include <string_view>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/options.hpp>

#include "operator/operator.hpp"

namespace cusk::detail {

inline constexpr int largest_block = 32;

/// One kind of preconditioner. Making it does the symbolic work, and takes all its memory.
template <class T>
class Approximation {
 public:
  virtual ~Approximation() = default;

  /// Does the numeric work on a matrix of the same shape, or returns false if that needs other
  /// symbolic work. Waits.
  virtual bool refresh(const SparseOperator<T>& a) = 0;

  virtual void apply(const Array<const T>& x, const Array<T>& y) const = 0;
  virtual std::optional<Array<T>> as_diagonal() const { return std::nullopt; }
};

template <class T>
using ApproximationPointer = std::unique_ptr<Approximation<T>>;

/// With `absolute`, the diagonal's magnitudes.
template <class T>
ApproximationPointer<T> make_jacobi(const csr::Pattern& a, bool absolute);
template <class T>
ApproximationPointer<T> make_block_jacobi(const csr::Pattern& a, std::optional<int64_t> block_size);
template <class T>
ApproximationPointer<T> make_chebyshev(const SparseOperator<T>& a, int64_t degree);

/// SGS, ILU(0) or IC(0).
template <class T>
ApproximationPointer<T> make_triangular_factors(const csr::Pattern& a, linalg::Precond kind,
                                                double shift);
template <class T>
ApproximationPointer<T> make_fsai(const csr::Pattern& a);

/// Throws LinAlgError: "KIND cannot use the pivot of row ROW: CAUSE".
[[noreturn]] void refuse_pivot(linalg::Precond kind, int64_t row, std::string_view cause);

/// The least row that kernels report.
class FirstRow {
 public:
  explicit FirstRow(Device device) : word_(sizeof(int64_t), device) { clear(word_); }

  /// Kernels raise it to INT64_MAX less their row.
  int64_t* word() const { return pointer_to<int64_t>(word_); }

  /// Waits.
  std::optional<int64_t> found() const {
    const auto raised = download<int64_t>(word_);
    return raised == 0 ? std::nullopt : std::optional(INT64_MAX - raised);
  }

 private:
  Buffer word_;
};

}  // namespace cusk::detail
