#pragma once

// The small least-squares problem at the end of a GMRES cycle, on the host.

#include <cstdint>
#include <vector>

namespace cusk::detail {

template <class T>
struct CycleSolution {
  std::vector<T> weights;  ///< Of the basis, or of the kept z where the method is flexible.
  bool is_singular;        ///< The later steps were left out, because rounding would swamp them.
};

/// `pairs` holds each step's a and b, as gmres.cpp stores them, in double precision. `next_norm` is
/// that of the last candidate.
template <class T>
CycleSolution<T> solve_cycle(const double* pairs, std::int64_t steps, double next_norm,
                             bool flexible);

}  // namespace cusk::detail
