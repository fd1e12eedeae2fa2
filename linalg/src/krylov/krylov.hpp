#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <cusk/internal/loop.hpp>

#include "base/vector_scratch.hpp"
#include "krylov/float_cycle.hpp"
#include "krylov/iteration.hpp"
#include "operator/fast_operator.hpp"

namespace cusk::detail {

/// M: the identity, a diagonal that kernels apply as they go, or a general operator.
struct Preconditioning {
  std::optional<Vector> diagonal{};
  std::optional<FastOperator> general{};

  bool is_identity() const { return !diagonal && !general; }

  /// z = M v, unless M is the identity.
  void apply(const Vector& v, const Vector& z) const;
};

/// All of it is shared: new values written into its arrays take effect.
struct Problem {
  FastOperator a;
  Preconditioning m{};
  std::optional<FastOperator> adjoint{};  ///< For least squares, where `a` includes M.
  bool is_negative = false;               ///< For CG: A and M are both negative definite.
  Space space{};

  /// With these, the method solves W A d = W r: `a` is W A, and `m` is M W^-1. Goals and estimates
  /// are then shares of |W r|, times the goal's norm.
  std::optional<Vector> row_weights{};
};

struct Goal {
  double norm;    ///< Of the residual at the start.
  double target;  ///< What it should fall to.
  int64_t limit;
  double gain = 1;

  /// Least squares may stop when |A^H r| / |r| is this share of |A|, and this share of its start.
  double normal_target = 0;
  double normal_reduction = 1;

  bool bold = false;  ///< MINRES goes on where A looks singular.
};

struct KrylovState {
  Stop stop = Stop::none;
  int64_t iterations = 0;
};

/// A method for A d = r, from d = 0. It works on vectors of its own, so one recorded loop serves
/// every b and x. The residual is scaled by a power of two, so no dot product leaves the range.
class Krylov {
 public:
  virtual ~Krylov() = default;
  Krylov(const Krylov&) = delete;
  Krylov& operator=(const Krylov&) = delete;

  /// Where the caller puts r before start().
  const Vector& residual() const { return r_; }
  const VectorScratch& scratch() const { return scratch_; }
  const Problem& problem() const { return problem_; }

  /// Vectors like x, free outside an iteration. Only least squares has a second spare one.
  const Vector& iterate() const { return d_; }
  virtual Vector spare(int number) const = 0;

  /// Records the loop, if the operators allow it.
  void record();

  void start(const Goal& goal);

  /// Iterates until it stops or has done at least `count` steps since start(), which is at most
  /// Iteration::longest_stretch more. Appends to the log. Waits.
  void advance_to(int64_t count);

  /// Puts x + d into iterate(), and ends the iteration.
  void finish(const Vector& x);

  /// After finish(): if the method still has M r of its last step or the one before, writes that
  /// into spare(0), and returns true.
  virtual bool recall_preconditioned() const { return false; }

  const KrylovState& state() const { return state_; }

  /// An entry for each step since start().
  const std::vector<LogEntry>& log() const { return log_; }
  double estimate(const LogEntry& entry) const {
    return std::sqrt(entry.residual_squared) / (scale_ * weighting_);
  }

 protected:
  /// The loop's body has the steps of phases 0 to `period - 1`.
  Krylov(const Problem& problem, int period);

  /// r is scaled, and d is zero.
  virtual void begin(const Goal& goal) = 0;

  /// Once the iteration has stopped, it must change nothing that complete() reads.
  virtual void step(int phase) = 0;

  /// Brings d up to date, and may correct the reason for stopping.
  virtual void complete(KrylovState& /*state*/) {}

  /// z = M v, unless a kernel has done so already.
  void apply_general(const Vector& v, const Vector& z) const {
    if (problem_.m.general) problem_.m.general->apply(v, z);
  }

  /// What start() has multiplied r by.
  double scale_of_residual() const { return scale_; }

  Iteration* iteration() const { return pointer_to<Iteration>(iteration_); }

 private:
  Problem problem_;
  int period_;
  Vector r_, d_;
  Buffer iteration_;
  VectorScratch scratch_;
  std::optional<Loop> loop_;
  std::unique_ptr<Iteration> seen_;
  KrylovState state_;
  std::vector<LogEntry> log_;
  double scale_ = 1;
  double gain_ = 1;
  double weighting_ = 1;  // |W r| over the goal's norm.
};

using KrylovPointer = std::unique_ptr<Krylov>;

inline constexpr int most_shadow_vectors = 8;

KrylovPointer make_cg(const Problem& problem, bool flexible);
KrylovPointer make_single_reduction_cg(const Problem& problem);
KrylovPointer make_minres(const Problem& problem);
KrylovPointer make_gmres(const Problem& problem, int restart, bool flexible);
KrylovPointer make_bicgstab(const Problem& problem);
KrylovPointer make_idr(const Problem& problem, int shadow_vectors);
KrylovPointer make_lsqr(const Problem& problem);
KrylovPointer make_lsmr(const Problem& problem);

/// A must be sliced and in double precision, and `cycle` must be M.
KrylovPointer make_cg_in_cycle(const Problem& problem, const FloatCycle& cycle);

}  // namespace cusk::detail
