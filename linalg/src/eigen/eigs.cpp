// The entry to eigsh and eigs: their options and their results.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/trace.hpp>

#include "base/validation.hpp"
#include "eigen/blocks.hpp"
#include "eigen/policy.hpp"
#include "solver/catalogue.hpp"
#include "solver/hints.hpp"
#include "solver/options.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::EigsOptions;
using linalg::Which;

template <class T>
Request<T> request_of(const Pencil<T>& pencil, int64_t k, const EigsOptions& options) {
  const int64_t n = pencil.size();
  if (n == 0) throw ShapeError("a matrix of shape (0, 0) has no eigenvalues");
  require_within("k", k, 1, n);
  Request<T> request{k,
                     options.which,
                     std::min(options.ncv.value_or(2 * k + 20), n),
                     options.maxiter.value_or(10'000),
                     std::nullopt,
                     options.direct_memory_limit.value_or(usual_memory_limit)};
  require_within("ncv", request.ncv, std::min(k + 3, n), n);
  require_within("maxiter", request.most_restarts, 1, INT64_MAX);
  validate_ranges(options.precond_options);
  const Eigenvalue sigma = options.sigma.value_or(0);
  if (!std::isfinite(std::abs(sigma))) throw ValueError("sigma is NaN or infinite");
  if (pencil.is_hermitian && (sigma.imag() != 0 || options.which > Which::smallest)) {
    throw ValueError("a Hermitian matrix's eigenvalues are real, so sigma and which must be too");
  }
  // The smallest 1 / (lambda - sigma) belong to the values furthest from sigma, which need no
  // inversion.
  if (options.which != Which::smallest_magnitude) {
    request.sigma = options.sigma;
  } else {
    request.which = Which::largest_magnitude;
    request.center = sigma;
    if (!options.sigma) request.sigma = 0;
  }
  if (const auto& v0 = options.v0.held) {
    require_vector_for(pencil.given_a.shape(), pencil.device(), "v0", *v0, n);
    request.start = block_of<T>("v0", *v0, pencil.given_a.implementation())(0);
  }
  return request;
}

template <class T>
Finding<T> rising_pairs(const Pencil<T>& pencil, int64_t k, const EigsOptions& options) {
  const Phase phase("eigenvalues");
  Request<T> request = request_of(pencil, k, options);
  EigsOptions checked = options;
  checked.hints = checked_hints(options.hints, pencil.given_a.implementation());
  std::vector<std::string> unused = optional_names({.hints = checked.hints});
  request.unused_hints = &unused;
  Finding<T> found = find(pencil, request, checked);
  found.report.unused_options = unused;
  if (found.report.status == linalg::Status::not_finite) return found;
  if (found.pairs.size() < k) {
    throw ValueError(fmt::format("k is {}, but M is singular and leaves only {} finite eigenvalues",
                                 k, found.pairs.size()));
  }
  std::vector<int64_t> places(k);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](int64_t i) {
    return std::pair(found.pairs.values[i].real(), found.pairs.values[i].imag());
  });
  return {found.pairs.selected(places), found.report};
}

// The searches only use M's diagonal for the norm of a general problem's vectors.
template <class T>
void normalize(const Pencil<T>& pencil, const Pairs<T>& pairs) {
  for (int64_t i = 0; pencil.m && i < pairs.size(); ++i) {
    const Array<T> x = pairs.parts_of(i);
    const double square = sum(real(diagonal(gram(x, pencil.mass_times(x))))).item();
    if (square < 0) pencil.refuse_mass();
    pairs.vectors(i) /= std::sqrt(square);
    if (pairs.imaginary_parts) (*pairs.imaginary_parts)(i) /= std::sqrt(square);
  }
}

template <class T>
linalg::LinearOperator<std::complex<T>> as_complex(const linalg::LinearOperator<T>& a) {
  if (!a.implementation().matrix()) {
    throw ValueError("a complex sigma needs a function to be complex too");
  }
  return widened<std::complex<T>>(a);
}

}  // namespace

template <class T>
HermitianPairs<T> eigsh(const linalg::LinearOperator<T>& a, int64_t k, const EigsOptions& options) {
  return hermitian_result(
      rising_pairs(Pencil<T>::checked(a, options.M, "M", true, options.tol, "eigsh"), k, options));
}

template <class T>
GeneralPairs<T> eigs(const linalg::LinearOperator<T>& a, int64_t k, const EigsOptions& options) {
  using C = std::complex<Real<T>>;
  if constexpr (!is_complex<T>) {
    if (options.sigma.value_or(0).imag() != 0) {
      EigsOptions in_complex = options;
      if (const auto m = operator_beside(a, options.M, "M")) in_complex.M = as_complex(*m);
      if (options.v0.held) {
        in_complex.v0.held = dense::evaluate(dense::cast(*options.v0.held, dtype_of<C>()));
      }
      return eigs(as_complex(a), k, in_complex);
    }
  }
  const auto pencil = Pencil<T>::checked(a, options.M, "M", false, options.tol, "eigs");
  Finding<T> found = rising_pairs(pencil, k, options);
  const Pairs<T>& pairs = found.pairs;
  normalize(pencil, pairs);
  complete(found.report, pairs.values, pairs.residuals, pairs.errors);
  return {asarray(std::vector<C>(pairs.values.begin(), pairs.values.end()), a.device()),
          converted<C>(pairs).vectors.transpose().copy(), found.report};
}

#define CUSK_INSTANTIATE(T)                                                                        \
  template HermitianPairs<T> eigsh(const linalg::LinearOperator<T>&, int64_t, const EigsOptions&); \
  template GeneralPairs<T> eigs(const linalg::LinearOperator<T>&, int64_t, const EigsOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
