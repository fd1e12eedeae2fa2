#pragma once

#include <cstdint>

#include <cusk/core/array.hpp>

namespace cusk::detail::direct {

enum class Pivots : std::uint8_t {
  stable,
  lenient,   ///< A singular matrix gives the factors of one near it, to precondition with.
  diagonal,  ///< For a Hermitian matrix, to learn whether it is positive definite.
};

/// A library's factors of a sparse matrix. W is double or its complex.
template <class W>
class Factors {
 public:
  virtual ~Factors() = default;

  /// In place, for a contiguous x on the factors' device. Threads may call this at once.
  virtual void solve(const Array<W>& x, bool is_adjoint) const = 0;
  virtual bool solves_adjoint() const = 0;
  virtual std::int64_t entries() const = 0;

  /// Whether pivots that were too small were replaced, so that these are a nearby matrix's factors.
  virtual bool has_replaced_pivots() const { return false; }

  /// Of a Hermitian matrix whose pivots were all taken from the diagonal.
  virtual bool is_positive_definite() const = 0;
};

}  // namespace cusk::detail::direct
