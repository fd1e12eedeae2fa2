#pragma once

#include <cusk/internal/atomics.hpp>

namespace cusk::detail {

/// A concurrent union-find. A root is always hung under a smaller one, so in whatever order the
/// threads run, a component's root ends up its first vertex.
struct Forest {
  int64_t* parents;  ///< Each vertex starts as its own.

  /// Halves the path on the way.
  CUSK_HOST_DEVICE int64_t root_of(int64_t vertex) const {
    for (;;) {
      const int64_t parent = load_relaxed(parents[vertex]);
      const int64_t above = load_relaxed(parents[parent]);
      if (above == parent) return parent;
      store_relaxed(parents[vertex], above);
      vertex = above;
    }
  }

  CUSK_HOST_DEVICE void join(int64_t a, int64_t b) const {
    for (;;) {
      a = root_of(a);
      b = root_of(b);
      const int64_t high = greater(a, b);
      if (a == b || compare_and_swap(parents[high], high, lesser(a, b)) == high) return;
    }
  }
};

}  // namespace cusk::detail
