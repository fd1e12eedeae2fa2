#pragma once

#include <cusk/sparse/csr.hpp>

#include "direct/superlu.hpp"

namespace cusk::detail::direct {

/// Throws OutOfMemoryError if factors with so many entries would be past the limit.
void require_room(std::int64_t rows, std::int64_t entries, std::size_t value_bytes,
                  std::size_t memory_limit);

/// Orders a matrix for SuperLU, checks its factors, and keeps the ordering for the next values.
template <class W>
class HostLu {
 public:
  HostLu(Pivots pivots, std::size_t memory_limit) : pivots_(pivots), memory_limit_(memory_limit) {}

  /// `a` is balanced, and on the host. If lenient pivots take a matrix near it, that replaces it.
  /// Null for a matrix without rows.
  std::unique_ptr<Factors<W>> factor(sparse::Csr<W>& a);

 private:
  std::unique_ptr<Factors<W>> order_and_factor(const sparse::Csr<W>& a);

  Pivots pivots_;
  std::size_t memory_limit_;

  // What the ordering was made for.
  Columns ordered_pattern_;
  std::vector<bool> is_weak_;
  Ordering ordering_;
};

}  // namespace cusk::detail::direct
