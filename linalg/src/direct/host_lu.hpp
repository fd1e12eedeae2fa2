#pragma once

#include "direct/superlu.hpp"

namespace cusk::detail::direct {

enum class Pivots : std::uint8_t {
  stable,
  lenient,   ///< A singular matrix gives the factors of one near it, to precondition with.
  diagonal,  ///< For a Hermitian matrix, to learn whether it is positive definite.
};

/// Throws OutOfMemoryError if factors with so many entries would be past the limit.
void require_room(std::int64_t rows, std::int64_t entries, std::size_t value_bytes,
                  std::size_t memory_limit);

/// A matrix on the host, scaled to balance its rows and columns, with its ordering and factors.
template <class W>
class HostLu {
 public:
  HostLu(Pivots pivots, std::size_t memory_limit) : pivots_(pivots), memory_limit_(memory_limit) {}

  void factor(Columns pattern, std::vector<W> values);
  void forget_factors() { factors_.reset(); }

  /// Throws if the last factoring failed.
  const Factors<W>& factors() const;

  /// In place. With `refines`, returns the residual's share of b, as scaled.
  double solve(std::span<W> x, linalg::Trans trans, bool refines) const;

 private:
  void balance();
  void order_and_factor();
  void shift_diagonal();

  struct Residual {
    std::vector<W> r;
    double backward_error;
  };
  Residual residual(std::span<const W> x, std::span<const W> b, linalg::Trans trans) const;

  /// Of the scaled matrix. x starts as b.
  Residual solve_and_refine(std::span<W> x, std::span<const W> b, linalg::Trans trans) const;

  /// Whether refinement brings a trial solve down to rounding.
  bool is_stable() const;

  Pivots pivots_;
  std::size_t memory_limit_;
  Columns pattern_;
  std::vector<W> values_;
  std::vector<double> row_scales_, column_scales_;

  // What the ordering was made for.
  Columns ordered_pattern_;
  std::vector<bool> is_weak_;
  Ordering ordering_;

  std::unique_ptr<Factors<W>> factors_;
};

}  // namespace cusk::detail::direct
