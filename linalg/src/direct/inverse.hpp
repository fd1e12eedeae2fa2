#pragma once

#include "direct/lu.hpp"
#include "operator/operator.hpp"

namespace cusk::detail {

/// What the default solver and the eigensolvers allow for a matrix's factors.
inline constexpr std::size_t usual_memory_limit = std::size_t{2} << 30;

/// Multiplies with a matrix's inverse, through its factors.
template <class T>
class Inverse : public Operator<T> {
 public:
  using Operator<T>::Operator;
  bool recordable() const final { return false; }

  /// Factors a square matrix that has entries.
  virtual void refactor(const Operator<T>& a) = 0;
  virtual Device factored_on() const = 0;
};

template <class T>
class SparseInverse final : public Inverse<T>,
                            public std::enable_shared_from_this<SparseInverse<T>> {
 public:
  SparseInverse(const Operator<T>& a, direct::Pivots pivots,
                std::optional<std::size_t> memory_limit,
                std::string_view limit_option = direct::solver_limit_option);

  void refactor(const Operator<T>& a) override;
  Device factored_on() const override { return lu_.device(); }
  int64_t generation() const override { return generation_; }
  std::shared_ptr<const Operator<T>> adjoint() const override;

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    solve(x, y, linalg::Trans::none, false);
  }

  /// As Lu::solve, for vectors of any strides.
  double solve(const Array<const T>& b, const Array<T>& x, linalg::Trans trans, bool refines) const;

  /// `a` is what was factored. Throws LinAlgError, and forgets the factors, if it is singular to
  /// double precision.
  void require_well_conditioned(const Operator<T>& a);

  const direct::Factors<direct::Double<T>>& factors() const { return lu_.factors(); }

 private:
  direct::Lu<direct::Double<T>> lu_;
  int64_t generation_ = 0;
};

/// A dense matrix is factored on its device. `is_lenient` is as in Pivots, for a sparse one.
template <class T>
std::shared_ptr<Inverse<T>> make_inverse(const Operator<T>& a, bool is_lenient,
                                         std::optional<std::size_t> memory_limit);

}  // namespace cusk::detail
