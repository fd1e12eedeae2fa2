#pragma once

// The fused steps of CG. z = M r stands for r itself, or for r times the inverse diagonal; it is
// never stored. Each step of the loop does nothing unless the iteration is running.

#include <optional>

#include <cusk/internal/reduction_scratch.hpp>

#include "krylov/iteration.hpp"
#include "operator/operator.hpp"

namespace cusk::detail {

struct CgScalars {
  Iteration iteration;
  double rho;  ///< r^H z
  double rho_limit;
  double alpha;  ///< The step along p that d has yet to take.
  double beta;
};

template <class T>
struct CgWork {
  Array<T> d;  ///< The correction to x.
  Array<T> r;
  Array<T> p;
  Array<T> q;  ///< A p
  std::optional<Array<T>> inverse_diagonal;
  Buffer scalars;
  ReductionScratch scratch;
};

template <class T>
struct CgSteps {
  /// r = scale r, d = p = 0, rho = r^H z.
  static void start(const CgWork<T>& work, double scale, double target);

  /// Sets the iteration running until its count is `pause_at`, unless it has stopped.
  static void resume(const CgWork<T>& work, std::int64_t pause_at);

  /// d += alpha p, p = z + beta p.
  static void update_direction(const CgWork<T>& work, bool backwards);

  /// q = A p, alpha = rho / p^H q.
  static void find_step_length(const CgWork<T>& work, const FastOperator<T>& a, bool backwards);

  /// r -= alpha q, beta = r^H z / rho, and the test of |r|.
  static void update_residual(const CgWork<T>& work, bool backwards);

  /// p = x + (d + alpha p) / scale.
  static void form_iterate(const CgWork<T>& work, const Array<const T>& x, double scale);
};

}  // namespace cusk::detail
