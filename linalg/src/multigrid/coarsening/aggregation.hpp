#pragma once

#include <cusk/internal/portable.hpp>

#include "multigrid/coarsening/strength.hpp"

namespace cusk::detail::amg {

/// A row's claim to be a root. One to one, and never zero.
CUSK_HOST_DEVICE uint32_t bid_of(int64_t row) {
  uint32_t x = (static_cast<uint32_t>(row) + 1) * 0x9E3779B1U;
  x = (x ^ (x >> 15)) * 0x85EBCA6BU;
  x = (x ^ (x >> 13)) * 0xC2B2AE35U;
  return x ^ (x >> 16);
}

struct Aggregates {
  Array<std::int32_t> of_rows;  ///< -1 for a row that is left out.
  std::int64_t count;
};

/// They are numbered in the order of their roots, and do not depend on the threads' order. Waits.
Aggregates aggregate(const csr::Matrix& a, const Links& links);

}  // namespace cusk::detail::amg
