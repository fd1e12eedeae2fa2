#include "eigen/shift.hpp"

#include <algorithm>
#include <numeric>

#include "base/scalars.hpp"
#include "eigen/error_estimate.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::Status;

template <class T>
auto distances(const Pairs<T>& pairs, Eigenvalue from) {
  std::vector<double> all;
  all.reserve(pairs.size());
  for (const Eigenvalue value : pairs.values) all.push_back(std::abs(value - from));
  return std::ranges::minmax(all);
}

// Asks for more pairs, until the disc that they fill covers that of the k nearest to sigma.
template <class T>
Finding<T> nearest(const Pencil<T>& pencil, Eigenvalue sigma, const Transformation<T>& inverse,
                   Request<T> request) {
  const int64_t k = request.k;
  const Eigenvalue shift = inverse.sigma.value();
  const Score closeness = [sigma](Eigenvalue value) { return -std::abs(value - sigma); };
  for (;;) {
    Finding<T> found = search(pencil, inverse, request);
    if (!found.pairs.all_have_converged()) return {found.pairs.best(k, closeness), found.report};
    const bool has_all = found.pairs.size() < request.k || request.k == pencil.size();
    const double covered = distances(found.pairs, shift).max - std::abs(shift - sigma);
    found.pairs = found.pairs.best(k, closeness);
    const double needed = distances(found.pairs, sigma).max;
    const double resolution =
        pencil.tol * needed + 2 * found.pairs.errors.back() + epsilon_of<T> * std::abs(sigma);
    if (!found.report.converged() || needed <= covered + resolution || has_all) return found;
    if (request.k > 4 * k + 40) {
      found.is_resolved = false;
      // Among so many zeros, any will do.
      if (sigma == 0.0 && needed < std::abs(shift)) return found;
      found.report.status = Status::stagnated;
      found.report.reason =
          "too many eigenvalues are within rounding of sigma to tell which are the nearest";
      return found;
    }
    const int64_t more = std::min(request.k + 2, pencil.size() - request.k);
    request.k += more;
    request.ncv = std::min(request.ncv + 2 * more, pencil.size());
  }
}

// `found` after pairs from an earlier search.
template <class T>
Finding<T> joined(const Pairs<T>& pairs, const linalg::EigenReport& report, Finding<T> found) {
  found.add_work(report);
  if (found.report.status != Status::not_finite) found.pairs = pairs.followed_by(found.pairs);
  return found;
}

// A shift much nearer to the first value that is not resolved, if its error allows one.
template <class T>
std::optional<Estimate> nearer_shift(const Pencil<T>& pencil, const Finding<T>& found,
                                     double sigma) {
  std::vector<int64_t> open = split_by_accuracy(pencil, found.pairs).second;
  // A crowd around the last value has kept the search from showing that none is missing.
  if (open.empty() && found.report.status == Status::iteration_limit) {
    open = {found.pairs.size() - 1};
  }
  if (open.empty() || found.report.status == Status::not_finite) return std::nullopt;
  const double value = found.pairs.values[open.front()].real();
  const double distance = std::max(30 * found.pairs.errors[open.front()], 1e-7 * std::abs(value));
  if (!(distance < (value - sigma) / 8)) return std::nullopt;
  return Estimate{value, distance};
}

// Whether there are pairs that are not resolved, and all their values are tiny beside sigma.
template <class T>
bool fails_only_far_below(const Pencil<T>& pencil, const Pairs<T>& pairs, Eigenvalue sigma) {
  const std::vector<int64_t> open = split_by_accuracy(pencil, pairs).second;
  return !open.empty() && std::ranges::all_of(open, [&](int64_t i) {
    return std::abs(pairs.values[i]) < 1e-3 * std::abs(sigma);
  });
}

// Values that are tiny beside sigma are known only to its rounding, and so their vectors mix. A
// search that tests only the exact inverse's residuals shows which values are wanted, and the tiny
// ones are then found again from a shift beside them.
template <class T>
std::optional<Finding<T>> search_far_from(const Pencil<T>& pencil, Eigenvalue sigma,
                                          const Request<T>& request) {
  std::optional inverse = shifted(pencil, sigma, request.memory_limit);
  if (!inverse->factors) return std::nullopt;
  Pencil<T> lenient = pencil;
  lenient.residual_slack = HUGE_VAL;
  Finding<T> rough = search(lenient, *inverse, request);
  inverse.reset();
  // Off the real line, the order of the values as seen from sigma must be known already.
  if (!rough.next || !(pencil.is_hermitian || rough.report.converged())) return std::nullopt;
  Pairs<T>& pairs = rough.pairs;
  pencil.judge_residuals(pairs);
  if (!fails_only_far_below(pencil, pairs, sigma)) return std::nullopt;

  const Pairs<T> tiny = pairs.selected(split_by_accuracy(pencil, pairs).second);
  const double rounding = 10 * roundings * epsilon_of<T> * std::abs(sigma);
  const double margin = distances(tiny, 0).max / 10 + 10 * rounding;
  const Eigenvalue shift = narrowed<T>(tiny.values.front() + margin * sigma / std::abs(sigma));
  if (!(std::abs(shift) < std::abs(sigma) / 100)) return std::nullopt;
  const double radius = distances(tiny, shift).max + 2 * rounding;
  for (int64_t i = 0; i < pairs.size(); ++i) {
    if (std::abs(pairs.values[i] - shift) <= radius) pairs.have_converged[i] = false;
  }
  Finding<T> found = completed_around(pencil, shift, request, rough);
  const auto was_seen = [&](Eigenvalue value) {
    return distances(pairs, value).min <= rounding + allowed_error(pencil.tol) * std::abs(value);
  };
  const bool is_right =
      found.pairs.all_have_converged() && std::ranges::all_of(found.pairs.values, was_seen);
  return is_right ? std::optional(found) : std::nullopt;
}

// The values just above the inverse's shift. Where they are crowded as seen from there, or swamped
// by nearer ones, the shift moves up to them.
template <class T>
Finding<T> search_upwards(const Pencil<T>& pencil, std::optional<Transformation<T>> inverse,
                          Request<T> request, int moves) {
  constexpr int64_t restarts_before_move = 30;
  Finding<T> found =
      search(pencil, *inverse, moves > 0 ? request.with_restarts(restarts_before_move) : request);
  if (found.is_resolved || moves == 0) return found;
  const auto nearer = nearer_shift(pencil, found, inverse->sigma->real());
  if (!nearer) {
    const bool is_cut_short = found.report.status == Status::iteration_limit &&
                              request.most_restarts > restarts_before_move;
    return is_cut_short ? search(pencil, *inverse, request) : found;
  }

  // A search of their own makes sure that no copy is missing among the values that it passes.
  const double sigma = nearer->value - nearer->distance;
  Request<T> lower = request;
  lower.k =
      std::ranges::count_if(found.pairs.values, [&](Eigenvalue z) { return z.real() < sigma; });
  std::optional<Finding<T>> passed;
  for (bool is_whole = lower.k == 0; !is_whole;) {
    passed = search(pencil, *inverse, lower);
    if (!passed->is_resolved) return found;
    if (lower.k == request.k) return *passed;
    is_whole = !passed->next || passed->next->real() >= sigma;
    if (!is_whole) ++lower.k;
  }
  request.k -= lower.k;
  inverse.reset();
  Finding<T> rest =
      search_upwards<T>(pencil, shifted(pencil, sigma, request.memory_limit), request, moves - 1);
  rest.add_work(found.report);
  if (passed) rest = joined(passed->pairs, passed->report, rest);
  return rest.pairs.size() == found.pairs.size() && is_no_worse(rest, found) ? rest : found;
}

}  // namespace

template <class T>
Finding<T> completed_around(const Pencil<T>& pencil, Eigenvalue sigma, Request<T> request,
                            const Finding<T>& found) {
  const auto [resolved, open] = split_by_accuracy(pencil, found.pairs);
  request.k = std::ssize(open);
  request.which = linalg::Which::largest_magnitude;
  const Finding<T> near = search_around(pencil, sigma, request);
  if (!near.report.converged()) return found;
  // They must be the values that they replace, and not some that are there already.
  const double reach = distances(near.pairs, sigma).max;
  for (const int64_t i : resolved) {
    if (std::abs(found.pairs.values[i] - sigma) <= reach + found.pairs.errors[i]) return found;
  }
  return joined(found.pairs.selected(resolved), found.report, near);
}

template <class T>
Finding<T> search_around(const Pencil<T>& pencil, Eigenvalue sigma, const Request<T>& request) {
  const auto inverse_at = [&](Eigenvalue shift) {
    return shifted(pencil, shift, request.memory_limit);
  };
  if (request.which != linalg::Which::largest_magnitude) {
    return search(pencil, inverse_at(sigma), request);
  }
  Finding<T> found = nearest(pencil, sigma, inverse_at(sigma), request);
  if (found.report.status != Status::stagnated) return found;
  if (fails_only_far_below(pencil, found.pairs, sigma)) {
    if (auto beside = search_far_from(pencil, sigma, request)) {
      beside->add_work(found.report);
      return *beside;
    }
  }

  // The rounding of a value very near to sigma spoils the others, so the shift steps back from it.
  // If that is too far for the nearest values, they get a search of their own.
  auto [least, most] = distances(found.pairs, sigma);
  for (int attempt = 0; attempt < 3 && least < most / 128 && std::isfinite(most); ++attempt) {
    Finding<T> again = nearest(pencil, sigma, inverse_at(sigma - most / 64), request);
    if (again.is_resolved) return again;
    if (again.pairs.all_have_converged() && !split_by_accuracy(pencil, again.pairs).first.empty()) {
      const Finding<T> both = completed_around(pencil, sigma, request, again);
      if (both.report.converged()) return both;
    }
    least = std::exchange(most, distances(again.pairs, sigma).max);
  }
  return found;
}

template <class T>
std::optional<Finding<T>> search_from_below(const Pencil<T>& pencil, Estimate lowest,
                                            const Request<T>& request) {
  constexpr int most_moves = 12;
  auto inverse = shifted_below(pencil, lowest, request.memory_limit);
  if (!inverse) return std::nullopt;
  Request<T> above = request;
  above.which = linalg::Which::largest;
  return search_upwards(pencil, std::exchange(inverse, std::nullopt), above, most_moves);
}

#define CUSK_INSTANTIATE(T)                                                           \
  template Finding<T> search_around(const Pencil<T>&, Eigenvalue, const Request<T>&); \
  template std::optional<Finding<T>> search_from_below(const Pencil<T>&, Estimate,    \
                                                       const Request<T>&);            \
  template Finding<T> completed_around(const Pencil<T>&, Eigenvalue, Request<T>, const Finding<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
