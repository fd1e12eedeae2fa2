#pragma once

#include <memory>

#include <cusk/linalg/factorizations.hpp>

#include "direct/ordering.hpp"

namespace cusk::detail::direct {

/// SuperLU's factors. W is double or its complex.
template <class W>
class Factors {
 public:
  virtual ~Factors() = default;

  /// In place.
  virtual void solve(W* x, linalg::Trans trans) const = 0;
  virtual std::int64_t entries() const = 0;

  /// Of a Hermitian matrix that was factored with a threshold of zero.
  virtual bool is_positive_definite() const = 0;
};

/// A diagonal entry is the pivot if it is `threshold` times the largest candidate. Every column of
/// `a` has a row of its own. Throws LinAlgError or OutOfMemoryError.
template <class W>
std::unique_ptr<Factors<W>> factor_with_superlu(const Columns& a, std::span<const W> values,
                                                const Ordering& ordering, double threshold);

[[noreturn]] void refuse_column(int column);

}  // namespace cusk::detail::direct
