#pragma once

#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

template <class T>
struct LobpcgRequest {
  Array<T> start;  ///< A block of at least k vectors. The others speed up the last of them.
  int64_t k;
  bool largest;
  int64_t most_iterations;
  std::optional<FastOperator> preconditioner{};
  std::optional<Array<T>> constraints{};

  /// Makes it a trial, which ends once an eigenvalue is known to be below this, or if it is slow.
  std::optional<double> trial_above{};
};

/// The outermost pair first.
template <class T>
Finding<T> run_lobpcg(Pencil<T> pencil, const LobpcgRequest<T>& request);

}  // namespace cusk::detail::eigen
