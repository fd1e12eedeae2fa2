#pragma once

#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// The pencil's best pairs in the span of a block, all judged. Waits.
template <class T>
class RayleighRitz {
 public:
  /// Nothing if a product is not finite.
  static std::optional<RayleighRitz> of(const Pencil<T>& pencil, const Array<T>& basis);

  const Pairs<T>& pairs() const { return pairs_; }

  /// An orthonormal block that spans the pairs that have converged, if the basis was orthonormal.
  Array<T> converged_span() const;

  /// The sum of the other vectors.
  Array<T> sum_of_others() const;

 private:
  explicit RayleighRitz(Array<T> basis) : basis_(std::move(basis)) {}
  void solve_general(const Small<T>& g, const Small<T>& b);

  Array<T> basis_;
  Pairs<T> pairs_;
  std::optional<Array<std::complex<double>>> weights_;  // Where the vectors are not orthogonal.
};

}  // namespace cusk::detail::eigen
