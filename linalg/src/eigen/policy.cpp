#include "eigen/policy.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/sparse/algebra.hpp>

#include "base/scalars.hpp"
#include "eigen/balance.hpp"
#include "eigen/error_estimate.hpp"
#include "eigen/lobpcg.hpp"
#include "eigen/penalty_rows.hpp"
#include "eigen/polish.hpp"
#include "eigen/rayleigh_ritz.hpp"
#include "eigen/shift.hpp"
#include "solver/catalogue.hpp"
#include "solver/choice.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::Status;
using linalg::Which;

template <class T>
inline constexpr bool is_single = !std::is_same_v<T, Double<T>>;

template <class T>
bool is_small(const Pencil<T>& pencil, const Request<T>& request) {
  return request.ncv + 1 >= pencil.size();
}

template <class T>
Finding<T> negated(Finding<T> found) {
  for (Eigenvalue& value : found.pairs.values) value = -value.real();
  return found;
}

// The methods for one pencil, in their order. In single precision, a matrix only gets those that
// need no factors: the factors are in double precision, and so is everything that follows them.
template <class T>
class Attempts {
 public:
  Attempts(const Pencil<T>& pencil, const Request<T>& request, const linalg::EigsOptions& options)
      : pencil_(pencil), request_(request), options_(options) {}

  std::optional<Finding<T>> run() {
    if (is_small(pencil_, request_) && try_densely()) return best_;
    if (wants_low_end() && try_multigrid()) return best_;
    if (request_.sigma) {
      if (!may_factor() && pencil_.has_entries()) return best_;
      // An iterative inverse can tell no more than multigrid has.
      if (has_converged() && !fits_factors()) return best_;
      try_twice([&](const Request<T>& r) { return search_around(pencil_, *r.sigma, r); });
    } else if (pencil_.is_hermitian && pencil_.has_entries() && request_.center == 0.0) {
      try_hermitian_end();
    } else if (!try_twice(
                   [&](const Request<T>& r) { return search(pencil_, plain(pencil_), r); })) {
      try_near_zero();
    }
    if (!has_converged()) try_beside_penalty_rows();
    return best_;
  }

 private:
  bool may_factor() const { return !is_single<T> && pencil_.has_entries(); }
  bool fits_factors() const {
    return shifted_below(pencil_, {}, request_.memory_limit).has_value();
  }
  bool has_converged() const { return best_ && best_->report.converged(); }
  bool wants_lowest() const { return !request_.sigma && request_.which == Which::smallest; }

  // As far as the request shows. The values below a sigma would tell otherwise.
  bool wants_low_end() const {
    const double sigma = request_.sigma.value_or(1).real();
    return pencil_.is_hermitian &&
           (wants_lowest() || (sigma <= 0 && request_.which == Which::largest_magnitude) ||
            (sigma < 0 && request_.which == Which::largest));
  }

  // Returns whether the search is over.
  bool keep(std::optional<Finding<T>> found) {
    if (!found) return false;
    if (best_ && !is_no_worse(*found, *best_)) std::swap(found, best_);
    if (best_) found->add_work(best_->report);
    best_ = std::move(found);
    return best_->is_resolved;
  }

  // An ill-conditioned value may still be found from a smaller residual than the tolerance asks.
  template <class Method>
  bool try_twice(const Method& method) {
    if (keep(method(request_))) return true;
    const bool gives_way = is_single<T> && pencil_.has_entries();
    if (pencil_.is_hermitian || gives_way || best_->report.status != Status::stagnated ||
        !best_->pairs.all_have_converged()) {
      return false;
    }
    Request<T> strict = request_;
    strict.strictness = 0;
    return keep(method(strict));
  }

  bool try_densely() {
    const Transformation<T> unused{pencil_.a, request_.sigma};
    const Score score = [&, of_theta = score_for<T>(request_.which)](Eigenvalue lambda) {
      return of_theta(unused.theta_of(lambda) - request_.center);
    };
    try {
      return !pencil_.has_massless_rows && keep(search_densely(pencil_, request_.k, score));
    } catch (const linalg::LinAlgError&) {
      // An inversion takes a singular M.
      if (!request_.sigma && !wants_lowest()) throw;
      return false;
    }
  }

  // Only if A is large and elliptic. The pairs count if they show it to be semidefinite.
  bool try_multigrid() {
    const Operator& a = pencil_.given_a.implementation();
    const int64_t width = request_.k + std::max<int64_t>(request_.k / 4, 3);
    if (a.as_sparse() == nullptr || 10 * width > pencil_.size()) return false;
    const MatrixInfo matrix(a);
    const Choice choice = choose({}, {&matrix});
    if (choice.precond != linalg::Precond::amg || !is_cg(choice.method) ||
        matrix.diagonal().is_negative()) {
      return false;
    }
    const linalg::SolverOptions options{.precond = choice.precond,
                                        .precond_options = options_.precond_options,
                                        .near_null_space = options_.near_null_space,
                                        .hints = options_.hints};
    const auto multigrid = make_preconditioner({{}, a.dtype(), options}, matrix);
    for (const std::string& name : multigrid->describe().used) {
      if (request_.unused_hints != nullptr) std::erase(*request_.unused_hints, name);
    }
    const FastOperator cycle(multigrid, false);
    const double about_zero = -roundings * epsilon_of<T> * pencil_.scale;
    // A cycle smooths the start, and clears it in penalty rows.
    const Array<T> start =
        apply_to_each(cycle, random_block<T>(width, pencil_.size(), pencil_.device(), 1));
    Finding<T> found;
    try {
      found =
          run_lobpcg<T>(pencil_, {.start = start,
                                  .k = request_.k,
                                  .largest = false,
                                  .most_iterations = std::min<int64_t>(request_.most_restarts, 300),
                                  .preconditioner = cycle,
                                  .trial_above = about_zero});
    } catch (const ValueError&) {
      // A few modes far below the rest have made the smoothed vectors alike.
      return false;
    }
    found.report.method += " with amg";
    const double lowest = found.pairs.values.front().real();
    if (!(lowest >= about_zero)) return false;
    if (!found.report.converged()) {
      return found.report.iterations == request_.most_restarts && !keep(found);
    }
    // A value below sigma may be further from it than one that was left out.
    const double sigma = request_.sigma.value_or(lowest).real();
    if (sigma - lowest > found.next.value().real() - sigma) found.is_resolved = false;
    return keep(found);
  }

  // Lanczos, for as long as it is likely to be cheaper than factors. The low end of a spectrum is
  // mostly crowded, and an inversion spreads it.
  void try_hermitian_end() {
    const int64_t restarts = wants_lowest() ? 20 : std::max<int64_t>(300, pencil_.size() / 100);
    Estimate end;
    if (!best_ && !(wants_lowest() && pencil_.m)) {
      if (keep(search(pencil_, plain(pencil_), request_.with_restarts(restarts)))) return;
      const bool is_at_own_limit = best_->report.iterations >= request_.most_restarts;
      if (best_->report.status == Status::not_finite || (is_at_own_limit && !wants_lowest())) {
        return;
      }
    }
    if (!may_factor()) return;
    if (best_) end = {best_->pairs.values.front().real(), best_->pairs.errors.front()};
    const auto found = request_.which == Which::largest_magnitude
                           ? from_both_ends(end)
                           : from_end(wants_lowest() ? -1 : 1, end);
    if (found || has_converged()) {
      keep(found);
    } else if (!best_ || best_->report.status == Status::iteration_limit) {
      keep(search(pencil_, plain(pencil_), request_));
    }
  }

  // The pencil whose lowest values are those at the upper end (1) or the lower (-1).
  Pencil<T> facing(double side) const {
    if (side < 0) return pencil_;
    Pencil<T> turned(operator_of<T>(csr::negate(entries_of(pencil_.given_a))), pencil_.given_m, "M",
                     true, pencil_.tol);
    turned.residual_slack = pencil_.residual_slack;
    return turned;
  }

  std::optional<Finding<T>> from_end(double side, Estimate end) const {
    const auto found = search_from_below(facing(side), {-side * end.value, end.distance}, request_);
    return found && side > 0 ? negated(*found) : found;
  }

  // The far end needs no search if the factors' signs show that it holds nothing as large.
  std::optional<Finding<T>> from_both_ends(Estimate end) const {
    const double side = end.value < 0 ? -1 : 1;
    auto near = from_end(side, end);
    if (!near || !near->report.converged()) return near;
    const double least = side * near->pairs.values.back().real();
    const auto below = shifted_below(facing(-side), {-least, 0}, request_.memory_limit);
    if (!below) return std::nullopt;
    if (least > 0 && below->sigma->real() >= -least * (1 + pencil_.tol)) return near;
    if (2 * request_.k > pencil_.size()) return std::nullopt;
    auto far = from_end(-side, {side * below->sigma->real(), 0});
    if (!far) return far;
    far->add_work(near->report);
    far->is_resolved = far->is_resolved && near->is_resolved;
    far->pairs = far->pairs.followed_by(near->pairs).best(request_.k, score_for<T>(request_.which));
    return far;
  }

  // Such as the slow rates of a Markov generator, which its fast ones swamp. From a shift beside
  // them, the nearest are also the outermost.
  void try_near_zero() {
    const bool is_by_real_part =
        request_.which == Which::largest || request_.which == Which::smallest;
    if (!may_factor() || !is_by_real_part || !best_->pairs.all_have_converged() ||
        best_->report.status == Status::iteration_limit) {
      return;
    }
    const Pairs<T>& pairs = best_->pairs;
    const auto [resolved, open] = split_by_accuracy(pencil_, pairs);
    double radius = 0;
    double room = pencil_.scale;
    for (const int64_t i : open) {
      radius = std::max(radius, std::abs(pairs.values[i]) + pairs.errors[i]);
    }
    for (const int64_t i : resolved) room = std::min(room, std::abs(pairs.values[i]));
    if (!(radius > 0 && radius < 1e-6 * pencil_.scale && radius < room / 100)) return;
    const double distance = std::min(1e4 * radius, room / 4);
    const double sigma = request_.which == Which::largest ? distance : -distance;
    if (!has_converged() || shifted(pencil_, sigma, request_.memory_limit).factors) {
      best_ = completed_around(pencil_, sigma, request_, *best_);
    }
  }

  void try_beside_penalty_rows() {
    const bool wants_an_end =
        !request_.sigma && request_.center == 0.0 && request_.which <= Which::smallest;
    if constexpr (!is_single<T>) {
      if (!wants_an_end || !pencil_.has_entries() || pencil_.has_massless_rows) return;
      keep(search_beside_penalty_rows(pencil_, request_));
    }
  }

  const Pencil<T>& pencil_;
  const Request<T>& request_;
  const linalg::EigsOptions& options_;
  std::optional<Finding<T>> best_;
};

// The verdict on pairs that were found for an equivalent pencil.
template <class T>
Finding<T> judged_again(const Pencil<T>& pencil, Finding<T> found) {
  if (found.report.status == Status::not_finite) return found;
  pencil.judge_residuals(found.pairs);
  if (found.report.converged() && !found.pairs.all_have_converged()) {
    fail(found.report, Status::stagnated);
    found.is_resolved = false;
  }
  return found;
}

template <class T>
std::optional<Finding<T>> find_balanced(const Pencil<T>& pencil, Request<T> request,
                                        const linalg::EigsOptions& options) {
  if (is_single<T> && pencil.has_entries() && request.sigma && !pencil.is_hermitian) {
    return std::nullopt;
  }
  const auto balance = Balance<T>::of(pencil, request.sigma);
  if (!balance) return Attempts<T>(pencil, request, options).run();
  if (request.start) request.start = balance->balanced(*request.start);
  request.strictness = 1 / balance->spread();
  Finding<T> found = Attempts<T>(balance->pencil(), request, options).run().value();
  if (found.report.status == Status::not_finite) return found;
  found.report.method += ", after balancing";
  balance->restore(found.pairs);
  if constexpr (!is_single<T>) {
    if (found.report.converged()) polish(pencil, found.pairs, request.memory_limit);
  }
  return judged_again(pencil, found);
}

// Rounding in a shared basis can keep residuals up long after the values have settled. So this
// search has a looser test of the residuals, but not of the values, and then polishes each vector
// alone.
template <class T>
std::optional<Finding<T>> find_and_polish(const Pencil<T>& pencil, const Request<T>& request,
                                          const linalg::EigsOptions& options) {
  Pencil<T> loose = pencil;
  loose.residual_slack = 1e4;
  Finding<T> found = find_balanced(loose, request, options).value();
  if (!found.report.converged()) return std::nullopt;
  polish(pencil, found.pairs, request.memory_limit);
  if (!found.pairs.all_have_converged()) return std::nullopt;
  if (!pencil.is_hermitian) return found;
  try {
    // This makes the vectors orthonormal again.
    found.pairs = RayleighRitz<T>::of(pencil, found.pairs.vectors).value().pairs();
  } catch (const linalg::LinAlgError&) {
    // Two vectors of a repeated value have become one.
    return std::nullopt;
  }
  conclude(pencil, found);
  return found.report.converged() ? std::optional(found) : std::nullopt;
}

template <class T>
Finding<T> find_in_double(const Pencil<T>& pencil, const Request<T>& request,
                          const linalg::EigsOptions& options) {
  using W = Double<T>;
  const Pencil<W> wide = pencil.template transformed<W>(widened<W, T>);
  Request<W> same{request.k,    request.which,        request.ncv,   request.most_restarts,
                  std::nullopt, request.memory_limit, request.sigma, request.center};
  if (request.start) same.start = Array<W>(astype<W>(*request.start));
  Finding<W> found = find(wide, same, options);
  found.report.method += ", in double precision";
  for (Eigenvalue& value : found.pairs.values) value = std::complex<float>(value);
  return judged_again<T>(pencil, {converted<T>(found.pairs), found.report, found.is_resolved});
}

// The products with the unit vectors. Nothing if one is not finite.
template <class T>
std::optional<Pencil<T>> with_entries(const Pencil<T>& pencil) {
  bool is_finite = true;
  const Pencil<T> same = pencil.transformed([&](const linalg::LinearOperator<T>& a) {
    const Array<T> columns =
        apply_to_each(FastOperator(a, false), eye<T>(pencil.size(), pencil.device()));
    is_finite = is_finite && all(isfinite(columns)).item();
    return linalg::LinearOperator<T>(columns.transpose().copy());
  });
  return is_finite ? std::optional(same) : std::nullopt;
}

}  // namespace

template <class T>
Finding<T> find(const Pencil<T>& pencil, const Request<T>& request,
                const linalg::EigsOptions& options) {
  if (is_small(pencil, request) && !pencil.has_entries()) {
    const auto same = with_entries(pencil);
    return same ? judged_again(pencil, find(*same, request, options))
                : nothing_found(pencil, request.k, {.method = "a dense solve on the host"});
  }
  if constexpr (is_single<T>) {
    if (pencil.has_entries()) {
      const auto first =
          is_small(pencil, request) ? std::nullopt : find_balanced(pencil, request, options);
      const bool is_at_limit = first && first->report.status == Status::iteration_limit &&
                               first->report.iterations >= request.most_restarts;
      if (first && (first->is_resolved || is_at_limit)) return *first;
      Finding<T> second = find_in_double(pencil, request, options);
      if (first) second.add_work(first->report);
      return second;
    }
  }
  Finding<T> found = find_balanced(pencil, request, options).value();
  if constexpr (!is_single<T>) {
    const bool has_stalled = found.report.status == Status::stagnated &&
                             !found.pairs.all_have_converged() && pencil.residual_slack == 1;
    if (auto polished = has_stalled && pencil.has_entries()
                            ? find_and_polish(pencil, request, options)
                            : std::nullopt) {
      polished->add_work(found.report);
      return *polished;
    }
  }
  return found;
}

#define CUSK_INSTANTIATE(T) \
  template Finding<T> find(const Pencil<T>&, const Request<T>&, const linalg::EigsOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
