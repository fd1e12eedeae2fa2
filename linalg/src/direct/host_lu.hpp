#pragma once

#include <cusk/sparse/csr.hpp>

#include "direct/memory_limit.hpp"
#include "direct/superlu.hpp"

namespace cusk::detail::direct {

/// Throws OutOfMemoryError if the copy and the ordering of a large matrix would already be past the
/// limit. A small one is ordered first, to learn what its factors need.
void require_room_to_order(const csr::Pattern& a, std::size_t value_bytes, MemoryLimit limit);

/// Orders a matrix for SuperLU, checks its factors, and keeps the ordering for the next values.
template <class W>
class HostLu {
 public:
  HostLu(Pivots pivots, MemoryLimit memory_limit) : pivots_(pivots), memory_limit_(memory_limit) {}

  /// The matrix is on the host. If lenient pivots take one near it, that replaces it. Null for a
  /// matrix without rows. `tolerance` is that of the test of symmetry.
  std::unique_ptr<Factors<W>> factor(sparse::Csr<W>& a, double tolerance);

 private:
  std::unique_ptr<Factors<W>> order_and_factor(const sparse::Csr<W>& a, double tolerance);

  Pivots pivots_;
  MemoryLimit memory_limit_;

  // What the ordering was made for.
  Columns ordered_pattern_;
  std::vector<bool> is_weak_;
  Ordering ordering_;
};

}  // namespace cusk::detail::direct
