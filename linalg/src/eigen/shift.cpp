#include "eigen/shift.hpp"

#include <algorithm>

#include "krylov/iteration.hpp"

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
    const double covered = distances(found.pairs, shift).max - std::abs(shift - sigma);
    found.pairs = best_of(found.pairs, k, closeness);
    const double needed = distances(found.pairs, sigma).max;
    const double resolution = pencil.tol * needed + 2 * std::ranges::max(found.pairs.residuals) +
                              epsilon_of<T> * std::abs(sigma);
    if (!found.report.converged() || needed <= covered + resolution || request.k == pencil.size()) {
      return found;
    }
    if (request.k > 4 * k + 40) {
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

}  // namespace

template <class T>
Finding<T> search_around(const Pencil<T>& pencil, Eigenvalue sigma, const Request<T>& request,
                         std::size_t memory_limit) {
  if (request.which != linalg::Which::largest_magnitude) {
    return search(pencil, shifted(pencil, sigma, memory_limit), request);
  }
  Finding<T> found = nearest(pencil, sigma, shifted(pencil, sigma, memory_limit), request);
  if (found.report.status != Status::stagnated) return found;

  // The rounding of a value very near to sigma spoils the others, so the shift steps back from it.
  const auto [least, most] = distances(found.pairs, sigma);
  const double step = most / 64;
  if (!(least < step / 2)) return found;
  Finding<T> again = nearest(pencil, sigma, shifted(pencil, sigma - step, memory_limit), request);
  return again.report.converged() ? again : found;
}

#define CUSK_INSTANTIATE(T) \
  template Finding<T> search_around(const Pencil<T>&, Eigenvalue, const Request<T>&, std::size_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
