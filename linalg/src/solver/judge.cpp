#include "solver/judge.hpp"

#include <algorithm>
#include <cmath>

#include <cusk/internal/trace.hpp>

#include "operator/vector_kernels.hpp"

namespace cusk::detail {

template <class T>
Judge<T>::Judge(const Setup<T>& setup, const Parts<T>& parts, const Array<const T>& b, double rtol,
                double atol)
    : a_(setup.a().implementation()),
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

template <class T>
double Judge<T>::norm(const Array<const T>& v) const {
  return norm_of(method_.scratch(), v);
}

// Multigrid's set-up has seen that A is finite, and its solve is short enough for a product to
// count. Looking costs a wait, and a caller who has once brought a guess is likely to go on so.
template <class T>
bool Judge<T>::is_known_zero(const Array<const T>& x) const {
  constexpr int64_t least_rows_to_look = 1 << 19;
  if (parts_.has_had_guess || parts_.choice.precond != linalg::Precond::amg ||
      x.size() < least_rows_to_look || a_.space().is_spread()) {
    return false;
  }
  parts_.has_had_guess = !is_zero(x);
  return !parts_.has_had_guess;
}

template <class T>
SystemNorms Judge<T>::measure(const Array<const T>& x) const {
  return measure_system<T>(method_.scratch(), b_, x, r_,
                           parts_.projection ? parts_.projection->weigh(r_) : Buffer());
}

template <class T>
Verdict Judge<T>::operator()(const Array<const T>& x) {
  const Phase phase("residual check");
  const double reduced_norm = penalties_ != nullptr ? reduced_norm_of_b(x) : 0;
  if (std::exchange(is_first_, false) && is_known_zero(x)) {
    r_.assign(b_);
  } else {
    a_.residual(x, b_, r_);
  }
  const SystemNorms norms = measure(x);
  norm_of_b_ = norms.b;
  // Written so that a NaN cannot pass.
  Verdict verdict{.converged = norms.residual <= tolerance(),
                  .residual = norms.residual,
                  .working = norms.residual,
                  .target = tolerance()};
  if (!std::isfinite(norms.residual)) return verdict;
  if (penalties_ != nullptr) judge_penalties(x, reduced_norm, verdict);
  if (parts_.projection) {
    // The penalties' verdict has changed r.
    judge_projected(*parts_.projection, (penalties_ != nullptr ? measure(x) : norms).rider,
                    verdict);
  }
  // Against the norm of a penalty, any A^H r is small.
  if (parts_.adjoint && !parts_.penalties) judge_least_squares(x, verdict);
  return verdict;
}

template <class T>
double Judge<T>::reduced_norm_of_b(const Array<const T>& x) const {
  const Array<T> imposed = method_.spare(0);
  penalties_->select(true, x, imposed);
  a_.residual(imposed, b_, r_);
  penalties_->select(false, r_, r_);
  return norm(r_);
}

template <class T>
void Judge<T>::judge_penalties(const Array<const T>& x, double reduced_norm,
                               Verdict& verdict) const {
  const Array<T> others = method_.spare(0);
  penalties_->select(false, r_, others);
  const double left = norm(others);
  const double allowed = std::max(rtol_ * reduced_norm, atol_);
  penalties_->drop_rounding(x, r_);
  verdict.converged = verdict.converged && left <= allowed;
  verdict.working = norm(r_);
  verdict.target = std::min(verdict.target, allowed);
  verdict.others = left == 0 ? 0 : left / reduced_norm;
}

template <class T>
void Judge<T>::judge_projected(const Projection<T>& projection, double fixed,
                               Verdict& verdict) const {
  projection.remove_weighed(r_);
  if (fixed < verdict.working / 8) {
    // By Pythagoras, which spares a time step two passes and a wait.
    verdict.working *= std::sqrt(1 - std::pow(fixed / verdict.working, 2));
  } else {
    // Once more, for the rounding of a large part.
    projection.remove_from(r_);
    verdict.working = norm(r_);
  }
  verdict.projected_is_solved = verdict.working <= verdict.target;
  if (fixed < verdict.target) {
    const double share = fixed / verdict.target;
    verdict.target *= std::sqrt(1 - share * share);
    return;
  }
  // Where A^H has another null space, that part falls along with the rest. So it counts as fixed
  // only once it stands far above the rest.
  verdict.target = std::min(verdict.target, fixed / 100);
  verdict.inconsistent = !verdict.converged && verdict.working <= verdict.target;
}

template <class T>
void Judge<T>::judge_least_squares(const Array<const T>& x, Verdict& verdict) const {
  if (damp_ != 0) {
    const Array<T> tail = method_.residual()(slice(r_.size(), none));
    scale<T>(-damp_, x, tail);
    verdict.working = std::hypot(verdict.residual, norm(tail));
    verdict.converged = verdict.working <= tolerance();
  }
  // damp^2 x - A^H r, with r brought near one so that the product stays in range.
  const double factor = scale_towards_one(verdict.working);
  const Array<T> pull = method_.spare(0);
  const Array<T> gradient = method_.spare(1);
  scale<T>(factor * damp_, x, pull);
  scale<T>(damp_, pull, pull);
  scale<T>(factor, r_, r_);
  parts_.adjoint.value().residual(r_, pull, gradient);
  scale<T>(1 / factor, r_, r_);
  const double slope = norm(gradient);
  verdict.normal =
      slope == 0 ? 0 : slope / (factor * verdict.working) / parts_.scales.value().norm_of_a;
  verdict.converged =
      verdict.converged || (std::isfinite(parts_.scales->norm_of_a) && *verdict.normal <= rtol_);
}

template <class T>
double Judge<T>::scaled_slope(const Array<const T>& d, const Verdict& verdict) const {
  const Array<T> gradient = method_.spare(1);
  multiply_elements<T>(d, gradient, gradient);
  return norm(gradient) / scale_towards_one(verdict.working);
}

#define CUSK_INSTANTIATE(T) template class Judge<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
