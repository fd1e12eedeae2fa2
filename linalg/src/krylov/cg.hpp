#pragma once

#include <optional>

#include <cusk/internal/loop.hpp>

#include "krylov/cg_kernels.hpp"

namespace cusk::detail {

/// Preconditioned conjugate gradients (Hestenes and Stiefel) for A d = r, from d = 0.
///
/// It works on vectors of its own, so one recorded loop serves every b and x.
template <class T>
class Cg {
 public:
  /// Both arguments are shared: new values written into them take effect.
  Cg(const FastOperator<T>& a, std::optional<Array<T>> inverse_diagonal, std::int64_t rows,
     Device device);

  /// Where the caller puts r before start().
  const Array<T>& residual() const { return work_.r; }
  const ReductionScratch& scratch() const { return work_.scratch; }

  /// Begins an iteration that stops when the residual has fallen from `norm` to `target`.
  void start(double norm, double target);

  struct Standing {
    Stop stop;
    std::int64_t iterations;
    double estimated_residual;
  };

  /// Iterates until it stops, or until `count` iterations are done since start(). Waits.
  Standing advance_to(std::int64_t count);

  /// x + d, in a work vector. Ends the iteration.
  const Array<T>& iterate_from(const Array<const T>& x);

 private:
  void step(bool backwards) const;

  FastOperator<T> a_;
  CgWork<T> work_;
  std::optional<Loop> loop_;
  double scale_ = 1;
};

}  // namespace cusk::detail
