#pragma once

// What the solvers ask of a matrix whose rows lie on several ranks. distributed/ provides it.

#include <memory>

#include "operator/operator.hpp"

namespace cusk::detail {

namespace amg {
class OtherRanks;
}

/// A copy for fast products. All ranks make each call together.
template <class T>
class SpreadSnapshot {
 public:
  virtual ~SpreadSnapshot() = default;
  virtual void apply(const Array<const T>& x, const Array<T>& y) const = 0;

  /// The most that has changed on any rank.
  virtual Change refresh(const SpreadOperator<T>& a) = 0;

  virtual const sparse::Packed<T>& own_block() const = 0;
};

/// Its shape counts this rank's rows and columns. In entries(), other ranks' columns follow those.
template <class T>
class SpreadOperator : public SparseOperator<T> {
 public:
  using SparseOperator<T>::SparseOperator;
  const SpreadOperator* as_spread() const final { return this; }

  /// A copy of the entries in this rank's own columns.
  virtual std::shared_ptr<const SparseOperator<T>> own_block() const = 0;

  virtual std::shared_ptr<SpreadSnapshot<T>> snapshot() const = 0;
  virtual std::shared_ptr<const amg::OtherRanks> other_ranks() const = 0;

  sparse::Packed<T> pack() const final { return own_block()->pack(); }
  Change refresh(const sparse::Packed<T>& packed) const final {
    return own_block()->refresh(packed);
  }
};

}  // namespace cusk::detail
