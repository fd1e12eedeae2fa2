#include "solver/convergence.hpp"

#include <algorithm>
#include <cmath>

#include <cusk/internal/trace.hpp>

#include "base/vector_kernels.hpp"

namespace cusk::detail {

ConvergenceTest::ConvergenceTest(const Setup& setup, const Parts& parts, const Vector& b,
                                 double rtol, double atol)
    : a_(setup.a()),
      parts_(parts),
      method_(*parts.method),
      b_(b),
      r_(method_.residual()(slice(b.size()))),
      rtol_(rtol),
      atol_(atol),
      damp_(setup.options().damp) {
  if (!parts.penalties) return;
  parts.penalties->select(true, b, r_);
  const double in_penalty_rows = norm(r_);
  parts.penalties->select(false, b, r_);
  if (in_penalty_rows > norm(r_)) penalties_ = &*parts.penalties;
}

double ConvergenceTest::norm(const Vector& v) const { return norm_of(method_.scratch(), v); }

SystemNorms ConvergenceTest::measure(const Vector& x, const Vector& r) const {
  return measure_system(method_.scratch(), b_, x, r,
                        parts_.projection ? parts_.projection->weigh(r_) : Buffer());
}

TestResult ConvergenceTest::operator()(const Vector& x) {
  const Phase phase("residual check");
  const double reduced_norm = penalties_ != nullptr ? reduced_norm_of_b(x) : 0;
  // Most solves start from zero, and a pass over x costs far less than one over A. The survey has
  // shown that A holds no NaN, which the product would otherwise bring out.
  const auto& rows = parts_.conditioning.rows;
  const bool starts_from_zero = std::exchange(is_first_, false) && rows && !rows->not_finite &&
                                !is_complex_type(x.dtype) && !a_.space().any(!is_zero(x));
  if (starts_from_zero) {
    r_.assign(b_);
  } else {
    a_.residual(x, b_, r_);
  }
  const SystemNorms norms = starts_from_zero ? measure(b_, b_) : measure(x, r_);
  norm_of_b_ = norms.b;
  // Written so that a NaN cannot pass.
  TestResult result{.converged = norms.residual <= tolerance(),
                    .residual = norms.residual,
                    .working = norms.residual,
                    .target = tolerance()};
  if (!std::isfinite(norms.residual)) return result;
  if (penalties_ != nullptr) test_penalties(x, reduced_norm, result);
  if (parts_.projection) {
    // The penalties' test has changed r.
    test_projected(*parts_.projection,
                   (penalties_ != nullptr ? measure(x, r_) : norms).null_space_part, result);
  }
  if (const auto& weights = method_.problem().row_weights) weigh_rows(*weights, result);
  // Against the norm of a penalty, any A^H r is small.
  if (parts_.adjoint && !parts_.penalties) test_least_squares(x, result);
  return result;
}

double ConvergenceTest::reduced_norm_of_b(const Vector& x) const {
  const Vector imposed = method_.spare(0);
  penalties_->select(true, x, imposed);
  a_.residual(imposed, b_, r_);
  penalties_->select(false, r_, r_);
  return norm(r_);
}

void ConvergenceTest::test_penalties(const Vector& x, double reduced_norm,
                                     TestResult& result) const {
  const Vector others = method_.spare(0);
  penalties_->select(false, r_, others);
  const double left = norm(others);
  const double allowed = std::max(rtol_ * reduced_norm, atol_);
  penalties_->drop_rounding(x, r_);
  result.converged = result.converged && left <= allowed;
  result.working = norm(r_);
  result.target = std::min(result.target, allowed);
  result.others = left == 0 ? 0 : left / reduced_norm;
}

void ConvergenceTest::test_projected(const Projection& projection, double fixed,
                                     TestResult& result) const {
  projection.remove_weighed(r_);
  if (fixed < result.working / 8) {
    // By Pythagoras, which spares a time step two passes and a wait.
    result.working *= std::sqrt(1 - std::pow(fixed / result.working, 2));
  } else {
    // Once more, for the rounding of a large part.
    projection.remove_from(r_);
    result.working = norm(r_);
  }
  result.projected_is_solved = result.working <= result.target;
  if (fixed < result.target) {
    const double share = fixed / result.target;
    result.target *= std::sqrt(1 - share * share);
    return;
  }
  // Where A^H has another null space, that part falls along with the rest. So it counts as fixed
  // only once it stands far above the rest.
  result.target = std::min(result.target, fixed / 100);
  result.inconsistent = !result.converged && result.working <= result.target;
}

// Progress is judged in the method's own norm, which must fall by as much as the plain one must.
void ConvergenceTest::weigh_rows(const Vector& weights, TestResult& result) {
  if (result.working == 0) return;
  multiply_elements(weights, r_, method_.spare(0));
  const double ratio = norm(method_.spare(0)) / result.working;
  if (!unit_) unit_ = 1 / ratio;
  result.working *= ratio * *unit_;
  result.target *= ratio * *unit_;
}

void ConvergenceTest::test_least_squares(const Vector& x, TestResult& result) const {
  if (damp_ != 0) {
    const Vector tail = method_.residual()(slice(r_.size(), none));
    scale(-damp_, x, tail);
    result.working = std::hypot(result.residual, norm(tail));
    result.converged = result.working <= tolerance();
  }
  // damp^2 x - A^H r, with r brought near one so that the product stays in range.
  const double factor = scale_towards_one(result.working);
  const Vector pull = method_.spare(0);
  const Vector gradient = method_.spare(1);
  scale(factor * damp_, x, pull);
  scale(damp_, pull, pull);
  scale(factor, r_, r_);
  parts_.adjoint.value().residual(r_, pull, gradient);
  scale(1 / factor, r_, r_);
  const double slope = norm(gradient);
  result.normal =
      slope == 0 ? 0 : slope / (factor * result.working) / parts_.scales.value().norm_of_a;
  result.converged =
      result.converged || (std::isfinite(parts_.scales->norm_of_a) && *result.normal <= rtol_);
}

double ConvergenceTest::scaled_slope(const Vector& d, const TestResult& result) const {
  const Vector gradient = method_.spare(1);
  multiply_elements(d, gradient, gradient);
  return norm(gradient) / scale_towards_one(result.working);
}

}  // namespace cusk::detail
