#pragma once

#include <optional>

#include "operator/vector_kernels.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

struct Verdict {
  bool converged = false;
  bool inconsistent = false;  ///< The projected system is solved, and the rest cannot be.
  double residual = 0;        ///< |b - Ax|. NaN if x is not finite.

  /// The norm of what is left for the method, and what it must fall to.
  double working = 0;
  double target = 0;

  std::optional<double> normal{};  ///< |A^H r| / (|A| |r|), in least squares.
  std::optional<double> others{};  ///< The relative residual beside dominant penalty rows.
  bool projected_is_solved = false;
};

/// Decides whether an x has converged, from A's own arrays and the caller's b.
template <class T>
class Judge {
 public:
  Judge(const Setup<T>& setup, const Parts<T>& parts, const Array<const T>& b, double rtol,
        double atol);

  /// Leaves the working residual where the method starts from, and overwrites its spare vectors.
  /// Waits.
  Verdict operator()(const Array<const T>& x);

  /// |D A^H r| in least squares, right after x has had that verdict. Waits.
  double scaled_slope(const Array<const T>& d, const Verdict& verdict) const;

  /// Known after the first verdict.
  double norm_of_b() const { return norm_of_b_; }
  double tolerance() const { return std::max(rtol_ * norm_of_b_, atol_); }
  double rtol() const { return rtol_; }

  bool penalties_dominate() const { return penalties_ != nullptr; }

  /// |b| in the other rows, with the penalty rows' unknowns moved there.
  double reduced_norm_of_b(const Array<const T>& x) const;

 private:
  double norm(const Array<const T>& v) const;
  bool is_known_zero(const Array<const T>& x) const;

  /// The rider is the norm of r's part in the null space.
  SystemNorms measure(const Array<const T>& x) const;

  void judge_penalties(const Array<const T>& x, double reduced_norm, Verdict& verdict) const;
  void judge_projected(const Projection<T>& projection, double fixed, Verdict& verdict) const;
  void judge_least_squares(const Array<const T>& x, Verdict& verdict) const;

  const Operator<T>& a_;
  const Parts<T>& parts_;
  const Krylov<T>& method_;
  Array<const T> b_;
  Array<T> r_;  // Without the rows of the damping.
  double rtol_, atol_, damp_;
  double norm_of_b_ = 0;
  bool is_first_ = true;
  const FixedRows<T>* penalties_ = nullptr;  // If they hold most of b.
};

}  // namespace cusk::detail
