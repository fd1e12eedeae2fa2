#pragma once

#include <cusk/internal/halo/numbering.hpp>
#include <cusk/internal/space.hpp>

namespace cusk::detail {

/// The plan by which a Numbering's ghosts get their owners' values.
class Halo {
 public:
  /// The ranks' own indices follow one another from zero. Waits.
  Halo(SharedRanks ranks, Numbering numbering);

  const SharedRanks& ranks() const { return space_.ranks; }

  /// That of a square matrix with these columns.
  const Space& space() const { return space_; }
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
  Space space_;
  Numbering numbering_;
  Route route_;
  UntypedArray wanted_;
};

// For code that serves one process too, where `halo` is null.

inline Space space_of(const Halo* halo) { return halo != nullptr ? halo->space() : Space{}; }

/// A square matrix without the entries in its ghosts' columns. Waits, and copies, across ranks.
csr::Matrix own_block_of(const csr::Matrix& a, const Halo* halo);

}  // namespace cusk::detail
