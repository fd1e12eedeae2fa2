#pragma once

#include <optional>

#include "base/vector_kernels.hpp"
#include "solver/setup.hpp"

namespace cusk::detail {

struct TestResult {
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
class ConvergenceTest {
 public:
  ConvergenceTest(const Setup& setup, const Parts& parts, const Vector& b, double rtol,
                  double atol);

  /// Leaves the working residual where the method starts from, and overwrites its spare vectors.
  /// Waits.
  TestResult operator()(const Vector& x);

  /// |D A^H r| in least squares, from the residual that the test giving `result` left. Waits.
  double scaled_slope(const Vector& d, const TestResult& result) const;

  /// Known after the first test.
  double norm_of_b() const { return norm_of_b_; }
  double tolerance() const { return std::max(rtol_ * norm_of_b_, atol_); }
  double rtol() const { return rtol_; }

  bool penalties_dominate() const { return penalties_ != nullptr; }

  /// |b| in the other rows, with the penalty rows' unknowns moved there.
  double reduced_norm_of_b(const Vector& x) const;

 private:
  double norm(const Vector& v) const;

  SystemNorms measure(const Vector& x, const Vector& r) const;

  void test_penalties(const Vector& x, double reduced_norm, TestResult& result) const;
  void test_projected(const Projection& projection, double fixed, TestResult& result) const;
  void weigh_rows(const Vector& weights, TestResult& result);
  void test_least_squares(const Vector& x, TestResult& result) const;

  const Operator& a_;
  const Parts& parts_;
  const Krylov& method_;
  Vector b_;
  Vector r_;  // Without the rows of the damping.
  double rtol_, atol_, damp_;
  double norm_of_b_ = 0;
  bool is_first_ = true;
  std::optional<double> unit_;  // Makes the first weighted norm equal to the plain one.

  const FixedRows* penalties_ = nullptr;  // If they hold most of b.
};

}  // namespace cusk::detail
