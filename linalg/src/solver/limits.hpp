#pragma once

#include <cstdint>

#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// When a solve may stop, with the defaults filled in.
struct Limits {
  double rtol, atol;
  std::int64_t maxiter;
  bool has_own_rtol, has_own_maxiter;  ///< The caller gave them.

  /// A caller's limit covers all attempts together, and the default one each by itself.
  void spend(std::int64_t iterations) { maxiter -= has_own_maxiter ? iterations : 0; }
  bool is_spent() const { return has_own_maxiter && maxiter == 0; }

  /// Those options with these limits, where the caller gave them.
  linalg::SolverOptions given_in(linalg::SolverOptions options) const {
    options.rtol = has_own_rtol ? std::optional(rtol) : std::nullopt;
    options.atol = atol;
    options.maxiter = has_own_maxiter ? std::optional(maxiter) : std::nullopt;
    return options;
  }
};

}  // namespace cusk::detail
