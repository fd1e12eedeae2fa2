#include "solver/incumbent.hpp"

#include <cmath>

#include "operator/vector_kernels.hpp"

namespace cusk::detail {

template <class T>
Incumbent<T>::Incumbent(const Parts<T>& parts, Judge<T>& judge, const Array<T>& x)
    : parts_(parts), method_(*parts.method), judge_(judge), x_(x), now_(judge(x)) {}

template <class T>
void Incumbent<T>::improve_guess() {
  const Array<T>& next = method_.iterate();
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
    if (parts_.lone_rows) judge_(next);
    parts_.penalties->settle(next, method_.residual(), next);
    // No tolerance but zero would be small enough for the other rows, and zero solves them.
    if (judge_.penalties_dominate() && judge_.reduced_norm_of_b(next) == 0) {
      parts_.penalties->select(true, next, next);
    }
  }
  judge_candidate();
  if (!std::isfinite(tried_.residual)) return;
  if (tried_.working > now_.working) guess_ = Guess{x_.copy(), now_};
  take_candidate();
}

template <class T>
void Incumbent<T>::restore_residual() {
  if (!std::exchange(holds_residual_, true)) now_ = judge_(x_);
}

template <class T>
bool Incumbent<T>::consider() {
  judge_candidate();
  if (parts_.penalties && !tried_.converged && std::isfinite(tried_.residual)) {
    // A few roundings of those unknowns would outweigh all the other rows.
    parts_.penalties->settle(method_.iterate(), method_.residual(), method_.iterate());
    judge_candidate();
  }
  const bool is_flatter =
      tried_.normal < now_.normal && tried_.working <= now_.working * (1 + 8 * epsilon_of<T>);
  if (tried_.converged || (!now_.converged && std::isfinite(tried_.residual) &&
                           (tried_.working < now_.working || is_flatter))) {
    take_candidate();
  }
  return holds_residual_;
}

// From the three sides of the triangle that the two residuals make.
template <class T>
void Incumbent<T>::go_part_of_the_way() {
  const Array<T> step = method_.spare(0);
  add_scaled<T>(method_.iterate(), -1, x_, step);
  method_.problem().a.apply(step, method_.residual());
  const double side = norm_of<T>(method_.scratch(), method_.residual());
  const double near = now_.working / side;
  const double far = tried_.working / side;
  add_scaled<T>(x_, (1 + (near - far) * (near + far)) / 2, step, method_.iterate());
  consider();
}

template <class T>
void Incumbent<T>::fall_back() {
  if (!guess_ || now_.converged || now_.working <= guess_->verdict.working) return;
  x_.assign(guess_->x);
  now_ = guess_->verdict;
  holds_residual_ = false;
}

template <class T>
void Incumbent<T>::judge_candidate() {
  if (parts_.projection) parts_.projection->remove_from(method_.iterate());
  tried_ = judge_(method_.iterate());
  holds_residual_ = false;
}

template <class T>
void Incumbent<T>::take_candidate() {
  x_.assign(method_.iterate());
  now_ = tried_;
  holds_residual_ = true;
}

#define CUSK_INSTANTIATE(T) template class Incumbent<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
