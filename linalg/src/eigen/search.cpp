#include "eigen/search.hpp"

#include <fmt/core.h>

#include "eigen/krylov_schur.hpp"
#include "eigen/rayleigh_ritz.hpp"
#include "factor/parts.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::Status;
using linalg::Which;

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
        tol_(pencil.tol / (pencil.m ? 10 : 2)) {
    if (may_filter()) scout_.emplace(request.k, request.which);
  }

  Finding<T> run() {
    for (int futile_rounds = 0; futile_rounds < 3;) {
      if (locked_.shape(0) + request_.ncv + 1 >= pencil_.size()) {
        return search_densely(pencil_, request_.k, score_);
      }
      const int64_t before = locked_.shape(0);
      const End end = run_round();
      if (end == End::not_finite) return nothing_found(pencil_, request_.k, report_);
      if (end == End::nothing_beats_bar) return finish(Status::converged);
      if (end == End::at_limit || report_.iterations >= request_.most_restarts) {
        return finish(Status::iteration_limit);
      }
      if (end == End::interrupted) continue;
      futile_rounds = locked_.shape(0) > before ? 0 : futile_rounds + 1;
    }
    return finish(Status::stagnated);
  }

 private:
  // A filter saves orthogonalization, so a product must not cost much more than that.
  bool may_filter() const {
    const SparseOperator<T>* a = pencil_.given_a.implementation().as_sparse();
    const bool is_plain = !pencil_.m && !transformation_.sigma && transformation_.gain == 1;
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
      filtered_ = {.op = polynomial_of(pencil_.a, *filter), .filter = filter};
      report_.method += " with a Chebyshev filter";
    }
    return end;
  }

  template <class Interrupts>
  End run_method(const Interrupts& interrupts) {
    const bool is_complete = best_ && best_->all_have_converged();
    std::optional<Array<T>> basis;
    // Its basis goes before the next is made.
    const auto end = [&] {
      KrylovSchur<T> method(pencil_, current(), locked_, request_.ncv, report_);
      const auto reached = method.run(
          {.score = score_for<T>(request_.which),
           .least = std::max<int64_t>(request_.k - locked_.shape(0), 1),
           .most = request_.k,
           .bar = is_complete ? std::optional(score_(best_->values.back())) : std::nullopt,
           .tol = tol_,
           .most_restarts = request_.most_restarts,
           .interrupts = interrupts},
          is_complete ? std::nullopt : start_);
      if (reached != End::nothing_beats_bar && reached != End::not_finite) basis = method.basis();
      return reached;
    }();
    if (!basis) return end;
    const auto ritz = RayleighRitz<T>::of(pencil_, *basis);
    if (!ritz) return End::not_finite;
    best_ = best_of(ritz->pairs(), request_.k, score_);
    locked_ = ritz->converged_span();
    start_ = ritz->sum_of_others();
    has_only_converged_ = ritz->pairs().all_have_converged();
    if (!has_only_converged_ && end != End::interrupted) tol_ /= 100;
    return end;
  }

  Finding<T> finish(Status status) {
    report_.status = status;
    if (status != Status::converged) fail(report_, status);
    if (status == Status::iteration_limit && best_->all_have_converged()) {
      report_.reason =
          "the pairs have converged, but a repeated eigenvalue may be missing: " + report_.reason;
    }
    return {*best_, report_};
  }

  const Pencil<T>& pencil_;
  const Transformation<T>& transformation_;
  const Request<T>& request_;
  Score score_ = [this, of_theta = score_for<T>(request_.which)](Eigenvalue lambda) {
    return of_theta(current().theta_of(lambda));
  };
  linalg::EigenReport report_;
  Array<T> locked_;
  std::optional<Array<T>> start_;
  std::optional<Pairs<T>> best_;
  double tol_;
  bool has_only_converged_ = false;  // The last round's pairs.
  std::optional<FilterScout> scout_;
  std::optional<Transformation<T>> filtered_;
};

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

void fail(linalg::EigenReport& report, Status status) {
  report.status = status;
  if (status == Status::iteration_limit) {
    report.reason = fmt::format(
        "the limit of {} iterations was reached; raise maxiter, or give a sigma near the "
        "eigenvalues or a preconditioner",
        report.iterations);
  } else if (status == Status::not_finite) {
    report.reason = "a product overflowed or became NaN";
  } else {
    report.reason =
        "the true residuals stay above the tolerance; raise tol, give a sigma if far larger values "
        "(as of penalty rows) swamp these, or check that a function is linear, and Hermitian where "
        "it must be";
  }
}

template <class T>
Finding<T> nothing_found(const Pencil<T>& pencil, int64_t k, linalg::EigenReport report) {
  constexpr auto nan = std::numeric_limits<Real<T>>::quiet_NaN();
  fail(report, Status::not_finite);
  return {Pairs<T>{.values = std::vector<Eigenvalue>(k, nan),
                   .vectors = full<T>({k, pencil.size()}, nan, pencil.device()),
                   .residuals = std::vector<double>(k, nan),
                   .have_converged = std::vector<bool>(k)},
          report};
}

template <class T>
Finding<T> search(const Pencil<T>& pencil, const Transformation<T>& transformation,
                  const Request<T>& request) {
  return Search<T>(pencil, transformation, request).run();
}

template <class T>
Finding<T> search_densely(const Pencil<T>& pencil, int64_t k, const Score& score) {
  const auto identity = factor::Stack<T>::empty({}, pencil.size(), pencil.size(), pencil.device());
  reduce_to(factor::Part::identity, identity);
  const linalg::EigenReport report{.status = Status::converged,
                                   .iterations = 1,
                                   .products = pencil.size(),
                                   .method = "a dense solve on the host"};
  const auto ritz = RayleighRitz<T>::of(pencil, identity.elements(0));
  if (!ritz) return nothing_found(pencil, k, report);
  Finding<T> found{best_of(ritz->pairs(), k, score), report};
  if (!found.pairs.all_have_converged()) fail(found.report, Status::stagnated);
  return found;
}

#define CUSK_INSTANTIATE(T)                                                                  \
  template Score score_for<T>(Which);                                                        \
  template Finding<T> nothing_found(const Pencil<T>&, int64_t, linalg::EigenReport);         \
  template Finding<T> search(const Pencil<T>&, const Transformation<T>&, const Request<T>&); \
  template Finding<T> search_densely(const Pencil<T>&, int64_t, const Score&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
