#include "solver/best_iterate.hpp"

#include <cmath>

#include "base/vector_kernels.hpp"

namespace cusk::detail {

BestIterate::BestIterate(const Parts& parts, ConvergenceTest& test, const Vector& x)
    : parts_(parts), method_(*parts.method), test_(test), x_(x), now_(test(x)) {}

void BestIterate::improve_guess() {
  const Vector& next = method_.iterate();
  if (now_.converged) {
    if (!parts_.projection) return;
    next.assign(x_);
    consider();
    return;
  }
  if (!parts_.penalties && !parts_.lone_rows) return;
  next.assign(x_);
  if (parts_.lone_rows) parts_.lone_rows->settle(next, method_.residual(), next);
  if (parts_.penalties) {
    if (parts_.lone_rows) test_(next);
    parts_.penalties->settle(next, method_.residual(), next);
    // No tolerance but zero would be small enough for the other rows, and zero solves them.
    if (test_.penalties_dominate() && test_.reduced_norm_of_b(next) == 0) {
      parts_.penalties->select(true, next, next);
    }
  }
  test_candidate();
  if (!std::isfinite(tried_.residual)) return;
  if (tried_.working > now_.working) guess_ = Guess{x_.copy(), now_};
  take_candidate();
}

void BestIterate::restore_residual() {
  if (!std::exchange(holds_residual_, true)) now_ = test_(x_);
}

bool BestIterate::consider() {
  test_candidate();
  if (parts_.penalties && !tried_.converged && std::isfinite(tried_.residual)) {
    // A few roundings of those unknowns would outweigh all the other rows.
    parts_.penalties->settle(method_.iterate(), method_.residual(), method_.iterate());
    test_candidate();
  }
  const bool is_flatter = tried_.normal < now_.normal &&
                          tried_.working <= now_.working * (1 + 8 * epsilon_for(x_.dtype));
  if (tried_.converged || (!now_.converged && std::isfinite(tried_.residual) &&
                           (tried_.working < now_.working || is_flatter))) {
    take_candidate();
  }
  return holds_residual_;
}

// From the three sides of the triangle that the two residuals make.
void BestIterate::go_part_of_the_way() {
  const Vector step = method_.spare(0);
  add_scaled(method_.iterate(), -1, x_, step);
  method_.problem().a.apply(step, method_.residual());
  const double side = norm_of(method_.scratch(), method_.residual());
  const double near = now_.working / side;
  const double far = tried_.working / side;
  add_scaled(x_, (1 + (near - far) * (near + far)) / 2, step, method_.iterate());
  consider();
}

void BestIterate::fall_back() {
  if (!guess_ || now_.converged || now_.working <= guess_->result.working) return;
  x_.assign(guess_->x);
  now_ = guess_->result;
  holds_residual_ = false;
}

void BestIterate::test_candidate() {
  if (parts_.projection) parts_.projection->remove_from(method_.iterate());
  tried_ = test_(method_.iterate());
  holds_residual_ = false;
}

void BestIterate::take_candidate() {
  x_.assign(method_.iterate());
  now_ = tried_;
  holds_residual_ = true;
}

}  // namespace cusk::detail
