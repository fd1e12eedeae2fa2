#pragma once

#include <functional>
#include <memory>

#include <cusk/internal/operator.hpp>

#include "base/vector_scratch.hpp"
#include "direct/lu.hpp"

namespace cusk::detail::direct {

template <class T>
struct RefinedSolution {
  Array<T> x;
  Array<T> last_correction;  ///< About x's error, before it was rounded.
};

/// Minimizes |b - A x|^2 + damp^2 |x|^2 for an A of full rank, by factors of the augmented
/// system. For a wide A, x has the least norm. All calls wait.
template <class W>
class AugmentedSystem {
 public:
  AugmentedSystem(const sparse::Csr<W>& a, double damp, std::size_t memory_limit);

  /// Returns false if A's rank is not full. Throws if the factors pass the memory limit.
  bool factor();
  Device factored_on() const { return factored_on_; }

  RefinedSolution<W> solve(const Array<const W>& b) const;

  /// In place of factor(), for a tall A: an x that A shrinks about the most, on the scale of its
  /// columns. It is a null vector if there is one.
  Array<W> least_singular_vector();

 private:
  Array<W> assemble(double weight, double damp_of_scaled);
  void factor_by_lu(double weight, double damp_of_scaled, Pivots pivots);
  void factor_by_qr(double damp_of_scaled);
  bool allows_qr() const;
  bool allows_small_weight() const;
  bool is_regular() const;
  Array<W> random_in_second_block() const;
  Array<W> correction(const Array<W>& z, const Array<W>& rhs) const;
  double length(const Array<W>& v) const;
  Slice first_block() const { return slice(g_.shape(0)); }
  Slice second_block() const { return slice(g_.shape(0), none); }

  bool is_wide_;
  double damp_;
  std::size_t memory_limit_;
  sparse::Csr<W> g_;
  Array<double> norms_;  // Of G's columns, before they were scaled.
  Array<W> scales_;
  VectorScratch scratch_;
  std::shared_ptr<const SparseOperator> k_;
  std::function<void(const Array<W>&)> solve_;  // With K, in place.
  Device factored_on_ = Device::cpu();
};

}  // namespace cusk::detail::direct
