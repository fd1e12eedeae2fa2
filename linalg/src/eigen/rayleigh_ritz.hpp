#pragma once

#include "eigen/transformation.hpp"

namespace cusk::detail::eigen {

/// The pencil's best pairs in the span of a block, all judged. Waits.
template <class T>
class RayleighRitz {
 public:
  /// Nothing if a product is not finite.
  static std::optional<RayleighRitz> of(const Pencil<T>& pencil, const Array<T>& basis);

  /// The same from an exact inverse. Its residuals bound the errors relative to the distance from
  /// sigma, however large A's rows are.
  static std::optional<RayleighRitz> of(const Pencil<T>& pencil, const Array<T>& basis,
                                        const Transformation<T>& inverse);

  const Pairs<T>& pairs() const { return pairs_; }

  /// An orthonormal block that spans the pairs that have converged, if the basis was orthonormal.
  Array<T> converged_span() const;

  /// The sum of the other vectors.
  Array<T> sum_of_others() const;

 private:
  /// The pairs of G w = value B w, whose vectors have unit length in the inner product.
  RayleighRitz(const Pencil<T>& pencil, Array<T> basis, const Small<T>& g, const Small<T>& b);

  /// Only the vectors are set.
  Pairs<T> combined(const Array<T>& block, const Array<Eigenvalue>& weights) const;

  Array<T> basis_;
  bool is_hermitian_;
  Array<Eigenvalue> weights_;
  Pairs<T> pairs_;
};

}  // namespace cusk::detail::eigen
