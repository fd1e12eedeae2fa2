#include "eigen/krylov_schur.hpp"

#include <algorithm>
#include <cmath>

#include <cusk/dense.hpp>

#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"

namespace cusk::detail::eigen {
namespace {

// A Ritz vector holds at most its residual over the gap of any better eigenvector, which the
// iteration has only favoured. So this is about the chance that a random start hides one.
constexpr double chance_of_a_miss = 1e-4;

// Overlaps that are left in the basis disturb a residual by about their size times the largest
// value, and add up over the restarts. So they may only be a small share of the tolerance.
constexpr double most_slack = 1024 * epsilon_of<double>;
constexpr double share_for_slack = 1e-3;

}  // namespace

template <class T>
KrylovSchur<T>::KrylovSchur(const Pencil<T>& pencil, const Transformation<T>& transformation,
                            const Array<T>& locked, int64_t ncv, bool is_swamped,
                            linalg::EigenReport& report)
    : pencil_(pencil),
      transformation_(transformation),
      locked_(locked.shape(0)),
      ncv_(ncv),
      report_(report),
      rows_(empty<T>({locked_ + ncv + 1, pencil.size()}, pencil.device())),
      gram_schmidt_(rows_, pencil.inner),
      h_(zeros<W>({ncv + 1, ncv}, Device::cpu())),
      takes_local_pass_(pencil.is_hermitian && !pencil.m && !transformation.sigma && !is_swamped) {
  rows_(slice(locked_)) = locked;
  if (pencil.has_massless_rows) has_mass_ = Array<T>(astype<T>(*pencil.masses > 0));
}

// No inner product sees the rows without mass, so in the basis they would grow without bound.
template <class T>
void KrylovSchur<T>::clear_massless_rows(int64_t place) const {
  if (has_mass_) multiply_elements(*has_mass_, row(place), row(place));
}

// Returns false if nothing is left outside the vectors before it.
template <class T>
bool KrylovSchur<T>::start_at(int64_t place, const std::optional<Array<T>>& given) {
  const double length = given ? pencil_.weighted_norm(*given) : 0;
  if (std::isnormal(length)) {
    scale(1 / length, *given, row(place));
  } else {
    pencil_.fill_start(row(place), 1 + report_.products % 1'000'000);
  }
  const int64_t own = locked_ + place;
  gram_schmidt_.orthonormalize(own);
  clear_massless_rows(place);
  const std::vector<W> overlaps = gram_schmidt_.coefficients()(own, 0).to_vector();
  double all = 0;
  for (int64_t c = 0; c < own; ++c) all += std::norm(overlaps[c]);
  const double left = std::real(overlaps[own]);
  if (left < -roundings * epsilon_of<T> * all) pencil_.refuse_mass();
  // A singular M leaves a square of about epsilon, since its product with the rest cancels.
  const double noise = epsilon_of<T> * (pencil_.m ? 1 : roundings * epsilon_of<T>);
  if (!(left <= roundings * noise * all)) return true;
  return std::isnormal(length) && start_at(place, std::nullopt);
}

template <class T>
typename KrylovSchur<T>::Step KrylovSchur<T>::take_column(int64_t place,
                                                          const Small<T>& coefficients) {
  const int64_t own = locked_ + place + 1;
  const W* first = coefficients(own, 0).data();
  const W* second = coefficients(own, 1).data();
  double all = 0;
  double of_second = 0;
  for (int64_t c = 0; c < own; ++c) {
    all += std::norm(first[c]);
    of_second += std::norm(second[c]);
    if (c >= locked_) h_.data()[(c - locked_) * ncv_ + place] = first[c] + second[c];
  }
  const double left = std::real(first[own]);
  if (!std::isfinite(all + left)) return Step::not_finite;
  if (left < -roundings * epsilon_of<T> * all) pencil_.refuse_mass();
  // A second pass that takes most of a vector leaves rounding, which is not orthogonal.
  const bool is_exhausted = left <= std::max(of_second, 16 * epsilon_of<T> * epsilon_of<T> * all);
  h_.data()[(place + 1) * ncv_ + place] = is_exhausted ? 0 : std::sqrt(left);
  return is_exhausted ? Step::exhausted : Step::fine;
}

// Returns false if a value was not finite.
template <class T>
bool KrylovSchur<T>::extend(int64_t from) {
  for (int64_t next = from; next < ncv_;) {
    const int64_t last = is_wary_ ? next + 1 : ncv_;
    for (int64_t place = next; place < last; ++place) {
      transformation_.op.apply(row(place), row(place + 1));
      report_.products += transformation_.products_per_step();
      // After a restart, the first product meets every vector that was kept.
      gram_schmidt_.orthonormalize(locked_ + place + 1, takes_local_pass_ && place > from, slack_);
      clear_massless_rows(place + 1);
    }
    const Small<T> coefficients = gram_schmidt_.coefficients();
    Step step = Step::fine;
    while (next < last && (step = take_column(next, coefficients)) == Step::fine) ++next;
    if (step == Step::not_finite) return false;
    if (step == Step::fine) continue;
    is_wary_ = true;
    // Two whole passes must confirm that the space is invariant. A new one then starts.
    if (std::exchange(takes_local_pass_, false) || start_at(++next, std::nullopt)) continue;
    ncv_ = next;
    h_ = h_(slice(ncv_ + 1), slice(ncv_)).copy();
  }
  return true;
}

// Op V Z = V Z S + v b, for this row b.
template <class T>
Small<T> KrylovSchur<T>::couplings(const Schur<W>& schur) const {
  Small<T> b = schur.z(ncv_ - 1).copy();
  const W last = h_(ncv_, ncv_ - 1).item();
  std::for_each_n(b.data(), ncv_, [last](W& value) { value *= last; });
  return b;
}

template <class T>
std::optional<typename KrylovSchur<T>::End> KrylovSchur<T>::review(const Goal& goal,
                                                                   Schur<W>& schur) {
  double largest = 0;
  for (const Eigenvalue theta : schur.values) largest = std::max(largest, std::abs(theta));
  const auto allowed = [&](Eigenvalue theta) {
    return std::max(transformation_.allowed(theta, goal.tol), epsilon_of<T> * largest);
  };
  const int64_t better = std::ranges::count_if(schur.values, [&](Eigenvalue theta) {
    return goal.bar && goal.score(theta) > *goal.bar + allowed(theta);
  });
  wanted_ =
      schur.bring_forward(std::min(std::clamp(better, goal.least, goal.most), ncv_), goal.score);
  thetas_ = schur.values;

  const std::vector<W> b = couplings(schur).to_vector();
  bool has_converged = true;
  double all = 0;
  for (int64_t i = 0; i < wanted_; ++i) all = std::hypot(all, std::abs(b[i]));
  slack_ = most_slack;
  for (int64_t i = 0; i < wanted_; ++i) {
    slack_ = std::min(slack_, share_for_slack * allowed(schur.values[i]) / largest);
    // Only a Hermitian problem's Schur vectors are its eigenvectors.
    const double residual = pencil_.is_hermitian ? std::abs(b[i]) : all;
    has_converged = has_converged && residual <= allowed(schur.values[i]);
  }
  const bool is_at_limit = report_.iterations >= goal.most_restarts;
  if (goal.interrupts(schur.values)) return is_at_limit ? End::at_limit : End::interrupted;
  if (goal.bar && better == 0 &&
      (has_converged || goal.score(schur.values[0]) + all / chance_of_a_miss < *goal.bar)) {
    return End::nothing_beats_bar;
  }
  if (has_converged) return End::converged;
  return is_at_limit ? std::optional(End::at_limit) : std::nullopt;
}

template <class T>
void KrylovSchur<T>::truncate(const Schur<W>& schur, int64_t count) {
  const Slice kept = slice(count);
  const Small<T> b = couplings(schur);
  rows_(slice(locked_, locked_ + count)) =
      combine(rows_(slice(locked_, locked_ + ncv_)), schur.z(slice(), kept));
  row(count) = row(ncv_);
  h_.assign(W(0));
  h_(kept, kept) = schur.s(kept, kept);
  h_(count, kept) = b(kept);
}

template <class T>
typename KrylovSchur<T>::End KrylovSchur<T>::run(const Goal& goal,
                                                 const std::optional<Array<T>>& start) {
  if (ncv_ == 0 || !start_at(0, start)) return End::nothing_left;
  for (int64_t kept = 0; extend(kept);) {
    ++report_.iterations;
    Schur<W> schur(h_(slice(ncv_)), pencil_.is_hermitian);
    if (const auto end = review(goal, schur)) {
      if (*end != End::nothing_beats_bar) truncate(schur, wanted_);
      return *end;
    }
    // Only a basis that fills the whole space can be so short, and it cannot be improved.
    if (wanted_ + 2 > ncv_) {
      truncate(schur, wanted_);
      return End::converged;
    }
    kept = schur.bring_forward(std::min(wanted_ + (ncv_ - wanted_) * 2 / 5, ncv_ - 2), goal.score);
    truncate(schur, kept);
  }
  return End::not_finite;
}

// One more product purifies a vector. After an inversion, it takes out the residual where A is
// largest, and fills the rows that have no mass. A value that swamps others needs it too: they can
// only be found outside a vector that is right in each element, however small.
template <class T>
Array<T> KrylovSchur<T>::basis() const {
  const auto size = [](Eigenvalue theta) { return std::abs(theta); };
  const double largest = size(std::ranges::max(thetas_, {}, size));
  const double least =
      size(*std::ranges::min_element(thetas_.begin(), thetas_.begin() + wanted_, {}, size));
  const bool swamps = largest > swamping_ratio * least;
  for (int64_t place = 0; place < wanted_ && (transformation_.sigma || swamps); ++place) {
    if (transformation_.sigma || size(thetas_[place]) > largest / std::sqrt(swamping_ratio)) {
      transformation_.op.apply(row(place), row(wanted_));
      row(place) = row(wanted_);
      ++report_.products;
    }
    // Twice, since the nearest eigenvectors may outweigh the rest by more than one call removes.
    gram_schmidt_.orthonormalize(locked_ + place);
    gram_schmidt_.orthonormalize(locked_ + place);
  }
  return rows_(slice(locked_ + wanted_)).copy();
}

#define CUSK_INSTANTIATE(T) template class KrylovSchur<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
