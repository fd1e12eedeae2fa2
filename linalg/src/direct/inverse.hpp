#pragma once

#include <cusk/internal/operator.hpp>

#include "direct/lu.hpp"

namespace cusk::detail {

/// What the default solver and the eigensolvers allow for a matrix's factors.
inline constexpr std::size_t usual_memory_limit = std::size_t{2} << 30;

/// Multiplies with a sparse matrix's inverse, through its factors.
template <class T>
class SparseInverse final : public Operator, public std::enable_shared_from_this<SparseInverse<T>> {
 public:
  SparseInverse(const Operator& a, direct::Pivots pivots, std::optional<std::size_t> memory_limit,
                std::string_view limit_option = direct::solver_limit_option);

  /// Factors a square matrix that has entries.
  void refactor(const Operator& a);
  Device factored_on() const { return lu_.device(); }
  bool recordable() const override { return false; }
  int64_t generation() const override { return generation_; }
  std::shared_ptr<const Operator> adjoint() const override;

  void apply(const Vector& x, const Vector& y) const override {
    solve(Array<const T>(x), Array<T>(y), linalg::Trans::none, false);
  }

  /// As Lu::solve, for vectors of any strides.
  double solve(const Array<const T>& b, const Array<T>& x, linalg::Trans trans, bool refines) const;

  /// `a` is what was factored. Throws LinAlgError, and forgets the factors, if it is singular to
  /// double precision.
  void require_well_conditioned(const Operator& a);

  const direct::Factors<direct::Double<T>>& factors() const { return lu_.factors(); }

 private:
  direct::Lu<direct::Double<T>> lu_;
  int64_t generation_ = 0;
};

/// Throws unless A is a square, finite matrix in one process.
SharedMatrix entries_to_factor(const Operator& a);

}  // namespace cusk::detail
