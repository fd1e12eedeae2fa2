// Chooses the method for eigsh and eigs.

#include <algorithm>
#include <numeric>

#include <cusk/dense.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/trace.hpp>

#include "direct/inverse.hpp"
#include "eigen/lobpcg.hpp"
#include "eigen/shift.hpp"
#include "krylov/iteration.hpp"
#include "precond/state.hpp"
#include "solver/choice.hpp"
#include "solver/validation.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::EigsOptions;
using linalg::Which;

template <class T>
Request<T> request_of(const Pencil<T>& pencil, int64_t k, const EigsOptions& options) {
  const int64_t n = pencil.size();
  if (n == 0) throw ShapeError("a matrix of shape (0, 0) has no eigenvalues");
  require_within("k", k, 1, n);
  Request<T> request{k, options.which, std::min(options.ncv.value_or(2 * k + 20), n),
                     options.maxiter.value_or(10'000), std::nullopt};
  require_within("ncv", request.ncv, std::min(k + 3, n), n);
  require_within("maxiter", request.most_restarts, 1, INT64_MAX);
  validate(options.precond_options);
  const Eigenvalue sigma = options.sigma.value_or(0);
  if (!std::isfinite(std::abs(sigma))) throw ValueError("sigma is NaN or infinite");
  if (pencil.is_hermitian && (sigma.imag() != 0 || options.which > Which::smallest)) {
    throw ValueError("a Hermitian matrix's eigenvalues are real, so sigma and which must be too");
  }
  if (options.sigma && options.which == Which::smallest_magnitude) {
    throw ValueError("with a sigma, smallest_magnitude would ask for the values furthest from it");
  }
  if (const auto& v0 = options.v0.held) {
    require_vector_for(pencil.given_a.shape(), pencil.device(), "v0", *v0, n);
    request.start = block_of("v0", *v0, pencil.given_a.implementation())(0);
  }
  return request;
}

// Nothing unless A is large and elliptic, and the pairs converge and show it to be semidefinite.
template <class T>
std::optional<Finding<T>> lowest_by_multigrid(const Pencil<T>& pencil, const Request<T>& request,
                                              const EigsOptions& options) {
  const Operator<T>& a = pencil.given_a.implementation();
  const int64_t width = request.k + std::max<int64_t>(request.k / 4, 3);
  if (a.as_sparse() == nullptr || 10 * width > pencil.size()) return std::nullopt;
  const Inspection<T> matrix(a);
  const Choice choice = choose<T>({}, &matrix);
  if (choice.precond != linalg::Precond::amg || !is_cg(choice.method) || choice.is_negative) {
    return std::nullopt;
  }
  const auto state = std::make_shared<PreconditionerState<T>>(
      matrix, choice.precond, options.precond_options, options.near_null_space);
  const FastOperator<T> cycle(linalg::LinearOperator<T>(Unchecked{}, state), false);
  const double about_zero = -roundings * epsilon_of<T> * pencil.scale;
  // A cycle smooths the start, and clears it in penalty rows.
  Finding<T> found = run_lobpcg<T>(
      pencil,
      {.start = apply_to_each(cycle, random_block<T>(width, pencil.size(), pencil.device(), 1)),
       .k = request.k,
       .largest = false,
       .most_iterations = std::min<int64_t>(request.most_restarts, 300),
       .preconditioner = cycle,
       .trial_above = about_zero});
  found.report.method += " with amg";
  const bool is_semidefinite = found.pairs.values.front().real() >= about_zero;
  const bool is_at_own_limit = found.report.iterations == request.most_restarts;
  if (is_semidefinite && (found.report.converged() || is_at_own_limit)) return found;
  return std::nullopt;
}

// The low end of a spectrum is mostly crowded, and an inversion spreads it.
template <class T>
Finding<T> lowest_by_shift(const Pencil<T>& pencil, const Request<T>& request,
                           std::size_t memory_limit) {
  Estimate lowest;
  if (!pencil.m) {
    Request<T> brief = request;
    brief.most_restarts = std::min<int64_t>(request.most_restarts, 20);
    const Finding<T> found = search(pencil, plain(pencil), brief);
    if (found.report.converged() || found.report.status == linalg::Status::not_finite) return found;
    lowest = {found.pairs.values.front().real(), found.pairs.residuals.front()};
  }
  const auto inverse = shifted_below(pencil, lowest, memory_limit);
  if (!inverse) return search(pencil, plain(pencil), request);
  Request<T> nearest = request;
  nearest.which = Which::largest_magnitude;
  return search(pencil, *inverse, nearest);
}

template <class T>
Finding<T> find(const Pencil<T>& pencil, int64_t k, const EigsOptions& options) {
  const Phase phase("eigenvalues");
  Request<T> request = request_of(pencil, k, options);
  std::optional<Eigenvalue> sigma = options.sigma;
  if (request.which == Which::smallest_magnitude) {
    sigma = 0;
    request.which = Which::largest_magnitude;
  }
  if (request.ncv + 1 >= pencil.size()) {
    const Transformation<T> unused{pencil.a, sigma};
    Finding<T> found =
        search_densely(pencil, k, [&, score = score_for<T>(request.which)](Eigenvalue lambda) {
          return score(unused.theta_of(lambda));
        });
    // The largest values may swamp the others there, which an inversion avoids.
    request.ncv = pencil.size() - k - 4;
    if (found.report.status != linalg::Status::stagnated || request.ncv < k + 3) return found;
  }
  const bool wants_lowest = pencil.is_hermitian && !sigma && request.which == Which::smallest;
  const bool wants_nearest_below = pencil.is_hermitian && sigma && sigma->real() <= 0 &&
                                   (request.which == Which::largest_magnitude ||
                                    (request.which == Which::largest && sigma->real() < 0));
  if (wants_lowest || wants_nearest_below) {
    if (auto found = lowest_by_multigrid(pencil, request, options)) return *std::move(found);
  }
  const std::size_t memory_limit = options.direct_memory_limit.value_or(usual_memory_limit);
  if (wants_lowest && !pencil.given_a.implementation().is_function()) {
    return lowest_by_shift(pencil, request, memory_limit);
  }
  if (sigma) return search_around(pencil, *sigma, request, memory_limit);
  return search(pencil, plain(pencil), request);
}

template <class T>
Finding<T> rising(Finding<T> found) {
  if (found.report.status == linalg::Status::not_finite) return found;
  std::vector<int64_t> places(found.pairs.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](int64_t i) {
    return std::pair(found.pairs.values[i].real(), found.pairs.values[i].imag());
  });
  return {found.pairs.selected(places), found.report};
}

template <class T>
linalg::LinearOperator<std::complex<T>> as_complex(const linalg::LinearOperator<T>& a) {
  const auto matrix = a.implementation().matrix();
  if (!matrix) throw ValueError("a complex sigma needs a function to be complex too");
  const csr::Matrix entries = matrix->entries();
  return {Unchecked{}, sparse_operator<std::complex<T>>(csr::astype(
                           entries, dtype_of<std::complex<T>>(), entries.index_type()))};
}

}  // namespace

template <class T>
HermitianPairs<T> eigsh(const linalg::LinearOperator<T>& a, int64_t k, const EigsOptions& options) {
  return hermitian_result(
      rising(find(Pencil<T>(a, options.M, "M", true, options.tol, "eigsh"), k, options)));
}

template <class T>
GeneralPairs<T> eigs(const linalg::LinearOperator<T>& a, int64_t k, const EigsOptions& options) {
  using C = std::complex<Real<T>>;
  if constexpr (!is_complex<T>) {
    if (options.sigma.value_or(0).imag() != 0) {
      EigsOptions widened = options;
      if (const auto m = operator_beside(a, options.M, "M")) widened.M = as_complex(*m);
      if (options.v0.held) {
        widened.v0.held = dense::evaluate(dense::cast(*options.v0.held, dtype_of<C>()));
      }
      return eigs(as_complex(a), k, widened);
    }
  }
  auto [pairs, report] =
      rising(find(Pencil<T>(a, options.M, "M", false, options.tol, "eigs"), k, options));
  const auto vectors = empty<C>({a.shape(0), k}, a.device());
  if (pairs.imaginary_parts) {
    vectors.transpose() = pairs.vectors + C(0, 1) * *pairs.imaginary_parts;
  } else {
    vectors.transpose() = pairs.vectors;
  }
  complete(report, pairs.values, pairs.residuals);
  return {asarray(std::vector<C>(pairs.values.begin(), pairs.values.end()), a.device()), vectors,
          report};
}

#define CUSK_INSTANTIATE(T)                                                                        \
  template HermitianPairs<T> eigsh(const linalg::LinearOperator<T>&, int64_t, const EigsOptions&); \
  template GeneralPairs<T> eigs(const linalg::LinearOperator<T>&, int64_t, const EigsOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
