#pragma once

// Other units for the unknowns turn A into D A D^-1, which has the same eigenvalues, but may be so
// far from normal that no iteration can find them. So does a drift, as in convection. Balancing
// undoes both. All of this waits.

#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// The pencil D^-1 (A, M) D, where D is diagonal and holds powers of two, which round nothing.
template <class T>
class Balance {
 public:
  /// Nothing if the pencil is Hermitian, has no entries, or is balanced well enough.
  static std::optional<Balance> of(const Pencil<T>& pencil, std::optional<Eigenvalue> sigma);

  const Pencil<T>& pencil() const { return balanced_; }

  /// The ratio of D's extremes, by which `restore` may raise a residual.
  double spread() const;

  /// A multiple of D^-1 v.
  Array<T> balanced(const Array<T>& v) const;

  /// Turns the balanced pencil's unit vectors into the given one's. Where D is large, that
  /// magnifies their rounding, and they need polishing.
  void restore(Pairs<T>& pairs) const;

 private:
  Balance(Pencil<T> balanced, Array<double> exponents)
      : balanced_(std::move(balanced)), exponents_(std::move(exponents)) {}

  Pencil<T> balanced_;
  Array<double> exponents_;  // D itself may be far out of range.
};

}  // namespace cusk::detail::eigen
