#include "eigen/transformation.hpp"

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/solver.hpp>
#include <cusk/sparse/algebra.hpp>

#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"
#include "eigen/gram_schmidt.hpp"

namespace cusk::detail::eigen {
namespace {

template <class T>
using Apply = std::function<void(const Array<const T>&, const Array<T>&)>;

template <class T>
Apply<T> after(const std::optional<FastOperator>& first, Apply<T> second) {
  if (!first) return second;
  const auto between = empty<T>(first->shape()[0], first->device());
  return [=](const Array<const T>& x, const Array<T>& y) {
    first->apply(x, between);
    second(between, y);
  };
}

template <class T>
Apply<T> then_scaled(Apply<T> apply, const Array<T>& factors) {
  return [apply = std::move(apply), factors](const Array<const T>& x, const Array<T>& y) {
    apply(x, y);
    multiply_elements(factors, y, y);
  };
}

// Gram-Schmidt squares the products' sizes.
template <class T>
Transformation<T> in_range(const Pencil<T>& pencil, Apply<T> apply, double stretch,
                           std::optional<Eigenvalue> sigma, std::string how) {
  const bool is_extreme = std::isnormal(stretch) && std::abs(std::ilogb(stretch)) > 200;
  const double gain = is_extreme ? scale_towards_one(stretch) : 1;
  if (is_extreme) {
    apply = [apply, gain](const Array<const T>& x, const Array<T>& y) {
      apply(x, y);
      scale(gain, y, y);
    };
  }
  return {FastOperator::of<T>(pencil.given_a.shape(), pencil.device(), std::move(apply)), sigma,
          std::move(how), gain};
}

// The pairs are judged in the end, so a solve that falls a little short may pass.
template <class T>
Apply<T> by_iteration(const linalg::LinearOperator<T>& a, linalg::SolverOptions options, double tol,
                      std::string name) {
  options.rtol = std::max(tol / 1000, 4 * epsilon_of<T>);
  const auto solver = std::make_shared<linalg::Solver<T>>(a, options);
  return [solver, name = std::move(name)](const Array<const T>& b, const Array<T>& x) {
    x.assign(T(0));
    const linalg::Report report = solver->solve(b, x);
    if (!(report.relative_residual <= std::cbrt(epsilon_of<T>))) {
      throw linalg::LinAlgError(fmt::format("a solve with {} failed: {}", name, report.reason));
    }
  };
}

// A solver's residual takes no notice of light rows, so M is first scaled to a unit diagonal if its
// rows differ much.
template <class T>
Apply<T> inverse_of_mass(const Pencil<T>& pencil) {
  const linalg::LinearOperator<T>& m = *pencil.given_m;
  const Array<double>& masses = *pencil.masses;
  const auto matrix = m.implementation().matrix();
  const linalg::SolverOptions options{.method =
                                          matrix ? linalg::Method::automatic : linalg::Method::cg};
  const bool is_diagonal = matrix && matrix->entries().nnz() == pencil.size();
  if (!is_diagonal && max(masses).item() <= 1e3 * min(masses).item()) {
    return by_iteration(m, options, pencil.tol, "M");
  }
  const Array<T> factors = astype<T>(1 / sqrt(masses));
  const FastOperator scaling(
      m.shape(), dtype_of<T>(), m.device(),
      [factors](const Vector& x, const Vector& y) { multiply_elements(factors, x, y); }, false);
  const auto on_both_sides = [&](Apply<T> apply) {
    return after<T>(scaling, then_scaled(std::move(apply), factors));
  };
  if (is_diagonal) {
    return on_both_sides([](const Array<const T>& x, const Array<T>& y) { y.assign(x); });
  }
  const auto times_m = [m](const Array<const T>& x, const Array<T>& y) { m.matvec(x, y); };
  const linalg::LinearOperator<T> scaled =
      matrix ? operator_of<T>(csr::scale_along(
                   0, csr::scale_along(1, matrix->entries(), factors.untyped()), factors.untyped()))
             : linalg::LinearOperator<T>(m.shape(), on_both_sides(times_m), {.device = m.device()});
  return on_both_sides(by_iteration(scaled, options, pencil.tol, "M"));
}

template <class T>
linalg::LinearOperator<T> shifted_function(const Pencil<T>& pencil, Eigenvalue sigma) {
  const auto between = empty<T>(pencil.size(), pencil.device());
  const auto apply = [a = pencil.a, m = pencil.m, between, sigma](const Array<const T>& x,
                                                                  const Array<T>& y) {
    a.apply(x, y);
    if (m) m->apply(x, between);
    add_multiple<T>(y, -narrowed<T>(sigma), m ? between : Array<T>(x.untyped()), y);
  };
  return {pencil.given_a.shape(), apply, {.device = pencil.device()}};
}

template <class T>
Transformation<T> by_factors(const Pencil<T>& pencil, Eigenvalue sigma,
                             const ShiftedInverse<T>& inverse) {
  const auto shared = std::make_shared<const ShiftedInverse<T>>(inverse);
  const Apply<T> solve = [shared](const Array<const T>& b, const Array<T>& x) {
    shared->solve(b, x);
  };
  Transformation<T> made =
      in_range(pencil, after<T>(pencil.m, solve), 1 / (pencil.scale + std::abs(sigma)), sigma,
               ", shifted and inverted by factors");
  made.factors = shared;
  return made;
}

// Throws OutOfMemoryError if they do not fit.
template <class T>
Transformation<T> shifted_by_factors(const Pencil<T>& pencil, Eigenvalue sigma,
                                     std::size_t memory_limit) {
  constexpr int most_moves = 16;
  double distance = 0;
  for (int move = 0; move < most_moves; ++move) {
    try {
      const ShiftedInverse<T> inverse(pencil, sigma - distance, direct::Pivots::stable,
                                      memory_limit);
      if (inverse.is_accurate()) return by_factors(pencil, sigma - distance, inverse);
    } catch (const linalg::LinAlgError&) {
      // It is singular, which a move mends too.
    }
    distance = move == 0 ? roundings * epsilon_of<T> * (pencil.least_row() + std::abs(sigma))
                         : 100 * distance;
  }
  throw linalg::LinAlgError("A - sigma M is singular at every shift near sigma");
}

template <class T>
Transformation<T> shifted_by_iteration(const Pencil<T>& pencil, Eigenvalue sigma) {
  const bool has_entries = pencil.has_entries();
  const bool takes_minres = !has_entries && pencil.is_hermitian;
  const Apply<T> solve = by_iteration(
      has_entries ? operator_of<T>(shifted_matrix(pencil, sigma)) : shifted_function(pencil, sigma),
      {.method = takes_minres ? linalg::Method::minres : linalg::Method::automatic,
       .direct_memory_limit = 0},
      pencil.tol, "A - sigma M");
  return in_range(pencil, after<T>(pencil.m, solve), 1 / (pencil.scale + std::abs(sigma)), sigma,
                  ", shifted and inverted by an iteration");
}

}  // namespace

template <class T>
Transformation<T> plain(const Pencil<T>& pencil) {
  if (pencil.has_massless_rows) pencil.refuse_mass();
  Apply<T> apply = [a = pencil.a](const Array<const T>& x, const Array<T>& y) { a.apply(x, y); };
  if (pencil.m) apply = after<T>(pencil.a, inverse_of_mass(pencil));
  return in_range(pencil, apply, pencil.scale, std::nullopt, "");
}

template <class T>
Transformation<T> shifted(const Pencil<T>& pencil, Eigenvalue sigma, std::size_t memory_limit) {
  try {
    if (pencil.has_entries()) return shifted_by_factors(pencil, sigma, memory_limit);
  } catch (const OutOfMemoryError&) {
    // The iteration needs far less.
  }
  return shifted_by_iteration(pencil, sigma);
}

template <class T>
std::optional<Transformation<T>> shifted_below(const Pencil<T>& pencil, Estimate lowest,
                                               std::size_t memory_limit) {
  if (!pencil.has_entries()) return std::nullopt;
  constexpr double rounding = roundings * epsilon_of<T>;
  double growth = 4;
  // Most matrices are semidefinite.
  if (lowest.value >= -rounding * pencil.scale && lowest.value <= lowest.distance) {
    lowest = {};
    growth = 256;
  }
  double distance =
      std::max(lowest.distance, rounding * (pencil.least_row() + std::abs(lowest.value)));
  for (int attempt = 0; attempt < 20 && std::isfinite(distance); ++attempt) {
    const double sigma = lowest.value - distance;
    try {
      const ShiftedInverse<T> inverse(pencil, sigma, direct::Pivots::diagonal, memory_limit);
      if (inverse.is_positive_definite() && inverse.is_accurate()) {
        return by_factors(pencil, sigma, inverse);
      }
    } catch (const linalg::LinAlgError&) {
      // A singular matrix is not definite either.
    } catch (const OutOfMemoryError&) {
      break;
    }
    distance *= growth;
    growth = std::min(growth * growth, 1e3);
  }
  return std::nullopt;
}

template <class T>
Transformation<T> adjoint_of(const Transformation<T>& transformation, const Pencil<T>& adjoint) {
  if (!transformation.sigma) return plain(adjoint);
  const Eigenvalue sigma = std::conj(*transformation.sigma);
  return transformation.factors ? by_factors(adjoint, sigma, transformation.factors->adjoint())
                                : shifted_by_iteration(adjoint, sigma);
}

#define CUSK_INSTANTIATE(T)                                                          \
  template Transformation<T> adjoint_of(const Transformation<T>&, const Pencil<T>&); \
  template Transformation<T> plain(const Pencil<T>&);                                \
  template Transformation<T> shifted(const Pencil<T>&, Eigenvalue, std::size_t);     \
  template std::optional<Transformation<T>> shifted_below(const Pencil<T>&, Estimate, std::size_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
