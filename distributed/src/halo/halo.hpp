#pragma once

#include "halo/numbering.hpp"
#include "ranks/communicator.hpp"

namespace cusk::detail::spread {

/// The plan by which a Numbering's ghosts get their owners' values.
class Halo {
 public:
  /// The ranks' own indices follow one another from zero. Waits.
  Halo(SharedRanks ranks, Numbering numbering);

  const SharedRanks& ranks() const { return ranks_; }
  const Numbering& numbering() const { return numbering_; }

  /// From the owners to the ghosts.
  const Route& route() const { return route_; }

  /// The own index of each item that leaves on it.
  const UntypedArray& wanted() const { return wanted_; }

  struct Buffers {
    UntypedArray wanted, ghosts;
  };
  Buffers buffers(DType dtype) const;

  /// Fills `buffers.ghosts`, and calls `meanwhile` while they travel.
  void pull(const UntypedArray& own, const Buffers& buffers,
            const std::function<void()>& meanwhile = nullptr) const;

  /// The other way: from `buffers.ghosts` to the owners' `buffers.wanted`.
  void push(const Buffers& buffers, const std::function<void()>& meanwhile = nullptr) const;

  /// Fills the ghosts' places, at the end of a vector.
  void complete(const UntypedArray& v) const;

 private:
  SharedRanks ranks_;
  Numbering numbering_;
  Route route_;
  UntypedArray wanted_;
};

}  // namespace cusk::detail::spread
