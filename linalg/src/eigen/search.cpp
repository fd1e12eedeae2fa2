#include "eigen/search.hpp"

#include <cusk/dense.hpp>

#include "base/scalars.hpp"
#include "eigen/error_estimate.hpp"
#include "eigen/krylov_schur.hpp"
#include "eigen/rayleigh_ritz.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::Status;
using linalg::Which;

// Each target takes its nearest value, which must be as near as the tolerance suggests.
template <class T>
bool meets(const Pairs<T>& pairs, const std::vector<Eigenvalue>& targets, double tol) {
  std::vector<Eigenvalue> left = pairs.values;
  for (const Eigenvalue target : targets) {
    const auto distance = [target](Eigenvalue value) { return std::abs(value - target); };
    const auto nearest = std::ranges::min_element(left, {}, distance);
    if (distance(*nearest) > 10 * tol * std::abs(target)) return false;
    left.erase(nearest);
  }
  return true;
}

// Of two values that tie, the one nearer to a target comes first.
template <class T>
Score favouring(const std::vector<Eigenvalue>& targets, Score score) {
  if (targets.empty()) return score;
  return [targets, score = std::move(score)](Eigenvalue value) {
    double distance = HUGE_VAL;
    for (const Eigenvalue target : targets) {
      distance = std::min(distance, std::abs(value - target));
      if (!is_complex<T>) distance = std::min(distance, std::abs(std::conj(value) - target));
    }
    return score(value) - distance / 2;
  };
}

// What the adjoint's search should find. A real matrix has the same values as its transpose.
template <class T>
std::vector<Eigenvalue> values_of_adjoint(std::vector<Eigenvalue> values) {
  for (Eigenvalue& value : values) value = is_complex<T> ? std::conj(value) : value;
  return values;
}

template <class T>
class Search {
  using End = typename KrylovSchur<T>::End;

 public:
  Search(const Pencil<T>& pencil, const Transformation<T>& transformation,
         const Request<T>& request)
      : pencil_(pencil),
        transformation_(transformation),
        request_(request),
        report_{.method = (pencil.is_hermitian ? "lanczos" : "arnoldi") + transformation.how},
        locked_(empty<T>({0, pencil.size()}, pencil.device())),
        start_(request.start),
        tol_(request.strictness * pencil.tol / (pencil.m ? 10 : 2)) {
    if (may_filter()) scout_.emplace(request.k, request.which);
  }

  Finding<T> run() {
    for (int futile_rounds = 0; futile_rounds < 3;) {
      const int64_t before = locked_.shape(0);
      const End end = run_round();
      if (end == End::not_finite) return nothing_found(pencil_, request_.k, report_);
      if (end == End::nothing_beats_bar || end == End::nothing_left || has_met_targets()) {
        return finish(Status::converged);
      }
      if (end == End::at_limit || report_.iterations >= request_.most_restarts) {
        return finish(Status::iteration_limit);
      }
      if (end == End::interrupted) continue;
      futile_rounds = locked_.shape(0) > before ? 0 : futile_rounds + 1;
    }
    return finish(Status::stagnated);
  }

 private:
  bool is_complete() const {
    return best_ && best_->size() == request_.k && best_->all_have_converged();
  }

  bool has_met_targets() const {
    return !request_.targets.empty() && is_complete() &&
           meets(*best_, request_.targets, pencil_.tol);
  }

  Score score_of_theta() const {
    std::vector<Eigenvalue> targets = request_.targets;
    for (Eigenvalue& target : targets) target = transformation_.theta_of(target);
    return favouring<T>(targets, [of_theta = score_for<T>(request_.which),
                                  center = transformation_.gain * request_.center](
                                     Eigenvalue theta) { return of_theta(theta - center); });
  }

  // The locked pairs have values that dwarf one of the others.
  bool is_swamped() const {
    if (!best_ || locked_.shape(0) == 0) return false;
    const auto size = [](Eigenvalue value) { return std::abs(value); };
    return size(best_->values.front()) > swamping_ratio * size(best_->values.back());
  }

  // A filter saves orthogonalization, so a product must not cost much more than that.
  bool may_filter() const {
    const SparseOperator* a = pencil_.given_a.implementation().as_sparse();
    const bool is_plain =
        !pencil_.m && !transformation_.sigma && transformation_.gain == 1 && request_.center == 0.0;
    return pencil_.is_hermitian && is_plain && a != nullptr &&
           a->entries().nnz() <= request_.ncv * pencil_.size();
  }

  const Transformation<T>& current() const { return filtered_ ? *filtered_ : transformation_; }

  // Only the first round may start a filter. It is dropped for good when a round fails with it.
  End run_round() {
    std::optional<Filter> filter;
    const End end = run_method([&](const std::vector<Eigenvalue>& values) {
      if (scout_) filter = scout_->look_at(values);
      return filtered_ ? Filter::is_swamped(values) : filter.has_value();
    });
    scout_.reset();
    if (filtered_) {
      if (end == End::not_finite || end == End::interrupted || !has_only_converged_) {
        filtered_.reset();
      }
      return end == End::not_finite ? End::interrupted : end;
    }
    if (filter && end == End::interrupted) {
      filtered_ = {.op = polynomial_of<T>(pencil_.a, *filter), .filter = filter};
      report_.method += " with a Chebyshev filter";
    }
    return end;
  }

  template <class Interrupts>
  End run_method(const Interrupts& interrupts) {
    std::optional<Array<T>> basis;
    // Its basis goes before the next is made.
    const auto end = [&] {
      const int64_t ncv = std::min(request_.ncv, pencil_.size() - locked_.shape(0));
      KrylovSchur<T> method(pencil_, current(), locked_, ncv, is_swamped(), report_);
      const auto reached = method.run(
          {.score = of_theta_,
           .least = std::max<int64_t>(request_.k - locked_.shape(0), 1),
           .most = request_.k,
           .bar = is_complete() ? std::optional(score_(best_->values.back())) : std::nullopt,
           .tol = tol_,
           .most_restarts = request_.most_restarts,
           .interrupts = interrupts},
          is_complete() ? std::nullopt : start_);
      if (reached == End::nothing_beats_bar) {
        next_ = current().lambda_of(method.best_theta());
      } else if (reached != End::not_finite && reached != End::nothing_left) {
        basis = method.basis();
      }
      return reached;
    }();
    if (!basis) return end;
    const auto ritz = transformation_.factors
                          ? RayleighRitz<T>::of(pencil_, *basis, transformation_)
                          : RayleighRitz<T>::of(pencil_, *basis);
    if (transformation_.factors) report_.products += basis->shape(0);
    if (!ritz) return End::not_finite;
    best_ = ritz->pairs().best(request_.k, score_);
    locked_ = ritz->converged_span();
    start_ = ritz->sum_of_others();
    has_only_converged_ = ritz->pairs().all_have_converged();
    if (!has_only_converged_ && end != End::interrupted) tol_ /= 100;
    return end;
  }

  Finding<T> finish(Status status) {
    if (!best_) pencil_.refuse_mass();
    report_.status = status;
    if (status != Status::converged) fail(report_, status);
    if (status == Status::iteration_limit && best_->all_have_converged()) {
      report_.reason =
          "the pairs have converged, but a repeated eigenvalue may be missing: " + report_.reason;
    }
    return {.pairs = *best_, .report = report_, .next = next_};
  }

  const Pencil<T>& pencil_;
  const Transformation<T>& transformation_;
  const Request<T>& request_;
  Score of_theta_ = score_of_theta();
  Score score_ = [this](Eigenvalue lambda) { return of_theta_(current().theta_of(lambda)); };
  linalg::EigenReport report_;
  Array<T> locked_;
  std::optional<Array<T>> start_;
  std::optional<Pairs<T>> best_;
  std::optional<Eigenvalue> next_;
  double tol_;
  bool has_only_converged_ = false;  // The last round's pairs.
  std::optional<FilterScout> scout_;
  std::optional<Transformation<T>> filtered_;
};

// The values that were not found rank below the next one, and a rank changes no faster than a value
// moves. An exact inverse gives errors that no gap can improve.
template <class T>
Gap gap_of(const Finding<T>& found, const Transformation<T>& transformation,
           const Request<T>& request) {
  return [&, score = score_for<T>(request.which)](Eigenvalue value) {
    const auto rank = [&](Eigenvalue lambda) {
      return transformation.sigma ? std::abs(lambda - *transformation.sigma)
                                  : score(lambda - request.center);
    };
    if (transformation.factors) return 0.0;
    return found.next ? std::abs(rank(value) - rank(*found.next)) : HUGE_VAL;
  };
}

// A second search gives the left vectors. Without an adjoint, it can only repeat the first.
template <class T>
void estimate_conditions(const Pencil<T>& pencil, const Transformation<T>& transformation,
                         const Request<T>& request, Finding<T>& found) {
  Pairs<T>& pairs = found.pairs;
  Request<T> again = request.with_restarts(10 * found.report.iterations + 100);
  again.k = pairs.size();
  const auto adjoint = pencil.adjoint();
  if (!adjoint) {
    again.targets = pairs.values;
    pencil.fill_start(again.start.emplace(empty<T>(pencil.size(), pencil.device())), 1'000'001);
    const Finding<T> second = Search<T>(pencil, transformation, again).run();
    found.report.products += second.report.products;
    pairs.errors = errors_by_repetition(pairs, second.pairs.values);
    return;
  }
  again.targets = values_of_adjoint<T>(pairs.values);
  again.start = pairs.sum_of_vectors();
  again.center = std::conj(request.center);
  if (is_complex<T> && request.which >= Which::largest_imaginary) {
    again.which = request.which == Which::largest_imaginary ? Which::smallest_imaginary
                                                            : Which::largest_imaginary;
  }
  const Finding<T> left = Search<T>(*adjoint, adjoint_of(transformation, *adjoint), again).run();
  found.report.products += left.report.products;
  estimate_by_left_vectors(pencil, pairs, left.pairs, gap_of(found, transformation, request));
}

template <class T>
std::optional<Pairs<T>> all_pairs(const Pencil<T>& pencil) {
  const auto ritz = RayleighRitz<T>::of(pencil, eye<T>(pencil.size(), pencil.device()));
  return ritz ? std::optional(ritz->pairs()) : std::nullopt;
}

// LAPACK gives a triangular matrix's values exactly, though a repeated one has no condition number.
// So the values may also pass by agreeing with the adjoint's.
template <class T>
void estimate_conditions_densely(const Pencil<T>& pencil, Pairs<T>& pairs, const Pairs<T>& all) {
  const Pairs<T> left = all_pairs(pencil.adjoint().value()).value();
  const std::vector<double> by_repetition =
      errors_by_repetition(pairs, values_of_adjoint<T>(left.values));
  std::vector<Eigenvalue> unused = left.values;
  std::vector<int64_t> places;
  for (const Eigenvalue target : values_of_adjoint<T>(pairs.values)) {
    places.push_back(ranking(unused, [target](Eigenvalue z) { return -std::abs(z - target); })[0]);
    unused[places.back()] = HUGE_VAL;
  }
  // The nearest is the value itself.
  const Gap gap = [&](Eigenvalue value) {
    const auto order = ranking(all.values, [value](Eigenvalue z) { return -std::abs(z - value); });
    return order.size() > 1 ? std::abs(all.values[order[1]] - value) : HUGE_VAL;
  };
  estimate_by_left_vectors(pencil, pairs, left.selected(places), gap);
  for (int64_t i = 0; i < pairs.size(); ++i) {
    pairs.errors[i] = std::fmin(pairs.errors[i], by_repetition[i]);
  }
}

}  // namespace

template <class T>
Score score_for(Which which) {
  return [which](Eigenvalue value) {
    const double imaginary = is_complex<T> ? value.imag() : std::abs(value.imag());
    switch (which) {
      case Which::largest_magnitude: return std::abs(value);
      case Which::smallest_magnitude: return -std::abs(value);
      case Which::largest: return value.real();
      case Which::smallest: return -value.real();
      case Which::largest_imaginary: return imaginary;
      default: return -imaginary;
    }
  };
}

template <class T>
Finding<T> nothing_found(const Pencil<T>& pencil, int64_t k, linalg::EigenReport report) {
  constexpr auto nan = std::numeric_limits<Real<T>>::quiet_NaN();
  fail(report, Status::not_finite);
  return {Pairs<T>{.values = std::vector<Eigenvalue>(k, nan),
                   .vectors = full<T>({k, pencil.size()}, nan, pencil.device()),
                   .residuals = std::vector<double>(k, nan),
                   .errors = std::vector<double>(k, nan),
                   .have_converged = std::vector<bool>(k)},
          report};
}

template <class T>
Finding<T> search(const Pencil<T>& pencil, const Transformation<T>& transformation,
                  const Request<T>& request) {
  Finding<T> found = Search<T>(pencil, transformation, request).run();
  if (found.report.converged() && pencil.is_hermitian) {
    estimate_by_gap(pencil, found.pairs, gap_of(found, transformation, request));
  } else if (found.report.converged()) {
    estimate_conditions(pencil, transformation, request, found);
  }
  conclude(pencil, found);
  return found;
}

template <class T>
Finding<T> search_densely(const Pencil<T>& pencil, int64_t k, const Score& score) {
  const linalg::EigenReport report{.status = Status::converged,
                                   .iterations = 1,
                                   .products = pencil.size(),
                                   .method = "a dense solve on the host"};
  std::optional<Pairs<T>> all = all_pairs(pencil);
  if (!all) return nothing_found(pencil, k, report);
  Finding<T> found{all->best(k, score), report};
  if (!pencil.is_hermitian) {
    estimate_conditions_densely(pencil, found.pairs, *all);
  } else if (!split_by_accuracy(pencil, found.pairs).second.empty()) {
    // In the basis of the eigenvectors, the small values no longer share entries with the large.
    found.pairs = RayleighRitz<T>::of(pencil, all->vectors).value().pairs().best(k, score);
    estimate_by_gap(pencil, found.pairs, [](Eigenvalue /*value*/) { return HUGE_VAL; });
  }
  conclude(pencil, found);
  return found;
}

#define CUSK_INSTANTIATE(T)                                                                  \
  template Score score_for<T>(Which);                                                        \
  template Finding<T> nothing_found(const Pencil<T>&, int64_t, linalg::EigenReport);         \
  template Finding<T> search(const Pencil<T>&, const Transformation<T>&, const Request<T>&); \
  template Finding<T> search_densely(const Pencil<T>&, int64_t, const Score&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
