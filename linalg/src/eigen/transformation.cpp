#include "eigen/transformation.hpp"

#include <fmt/core.h>

#include <cusk/internal/csr_values.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/solver.hpp>
#include <cusk/sparse/construct.hpp>

#include "direct/inverse.hpp"
#include "eigen/gram_schmidt.hpp"
#include "krylov/iteration.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail::eigen {
namespace {

template <class T>
using Apply = typename FastOperator<T>::Apply;

template <class T>
Double<T> narrowed(Eigenvalue value) {
  if constexpr (is_complex<T>) {
    return value;
  } else {
    return value.real();
  }
}

template <class T>
Apply<T> after(const std::optional<FastOperator<T>>& first, Apply<T> second) {
  if (!first) return second;
  const auto between = empty<T>(first->shape()[0], first->device());
  return [=](const Array<const T>& x, const Array<T>& y) {
    first->apply(x, between);
    second(between, y);
  };
}

// The last of a few power steps.
template <class T>
double stretch_of(const Pencil<T>& pencil, const Apply<T>& apply, int products) {
  const Array<T> v = random_block<T>(2, pencil.size(), pencil.device(), 0);
  double stretch = pencil.norm(v(0));
  for (int step = 0; step < products && std::isnormal(stretch); ++step) {
    scale<T>(1 / stretch, v(step % 2), v(step % 2));
    apply(v(step % 2), v(1 - step % 2));
    stretch = pencil.norm(v(1 - step % 2));
  }
  return stretch;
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
      scale<T>(gain, y, y);
    };
  }
  return {{pencil.given_a.shape(), pencil.device(), std::move(apply), false},
          sigma,
          std::move(how),
          gain};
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

// Null unless both have entries.
template <class T>
std::shared_ptr<const SparseOperator<T>> shifted_matrix(const Pencil<T>& pencil, Eigenvalue sigma) {
  const auto a = pencil.given_a.implementation().matrix();
  const auto m = pencil.given_m ? pencil.given_m->implementation().matrix() : nullptr;
  if (!a || (pencil.given_m && !m)) return nullptr;
  const csr::Matrix entries = a->entries();
  const csr::Matrix mass =
      m ? m->entries() : sparse::eye<T, int64_t>(pencil.size(), pencil.device()).untyped();
  const csr::Matrix scaled =
      csr::scale(csr::Op::multiply, csr::astype(mass, dtype_of<T>(), entries.index_type()),
                 csr::scalar_on(pencil.device(), static_cast<T>(narrowed<T>(sigma))));
  return sparse_operator<T>(csr::merge(csr::Op::subtract, entries, scaled));
}

template <class T>
Apply<T> by_factors(const Pencil<T>& pencil, std::shared_ptr<SparseInverse<T>> inverse) {
  return after<T>(pencil.m,
                  [inverse = std::move(inverse)](const Array<const T>& b, const Array<T>& x) {
                    inverse->solve(b, x, linalg::Trans::none, true);
                  });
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

constexpr const char* with_factors = ", shifted and inverted by factors";

// Throws OutOfMemoryError if they do not fit.
template <class T>
Transformation<T> shifted_by_factors(const Pencil<T>& pencil, Eigenvalue sigma,
                                     std::size_t memory_limit) {
  const double size = pencil.scale + std::abs(sigma);
  const double least_distance = roundings * epsilon_of<T> * (size == 0 ? 1 : size);
  for (int move = 0;; ++move) {
    const bool is_last = move == 3;
    const Eigenvalue moved = sigma - move * move * least_distance;
    try {
      const Apply<T> apply = by_factors(
          pencil, std::make_shared<SparseInverse<T>>(*shifted_matrix(pencil, moved),
                                                     direct::Pivots::stable, memory_limit));
      const double stretch = stretch_of(pencil, apply, 2);
      if (is_last || stretch * least_distance <= 10) {
        return in_range(pencil, apply, stretch, moved, with_factors);
      }
    } catch (const linalg::LinAlgError&) {
      if (is_last) throw;
    }
  }
}

}  // namespace

template <class T>
Transformation<T> plain(const Pencil<T>& pencil) {
  Apply<T> apply = [a = pencil.a](const Array<const T>& x, const Array<T>& y) { a.apply(x, y); };
  if (pencil.given_m) {
    const bool is_function = pencil.given_m->implementation().is_function();
    const auto method = is_function ? linalg::Method::cg : linalg::Method::automatic;
    apply = after<T>(pencil.a, by_iteration(*pencil.given_m, {.method = method}, pencil.tol, "M"));
  }
  return in_range(pencil, apply, pencil.scale, std::nullopt, "");
}

template <class T>
Transformation<T> shifted(const Pencil<T>& pencil, Eigenvalue sigma, std::size_t memory_limit) {
  const auto matrix = shifted_matrix(pencil, sigma);
  try {
    if (matrix) return shifted_by_factors(pencil, sigma, memory_limit);
  } catch (const OutOfMemoryError&) {
    // The iteration needs far less.
  }
  const bool takes_minres = !matrix && pencil.is_hermitian;
  const Apply<T> solve = by_iteration(
      matrix ? linalg::LinearOperator<T>(Unchecked{}, matrix) : shifted_function(pencil, sigma),
      {.method = takes_minres ? linalg::Method::minres : linalg::Method::automatic,
       .direct_memory_limit = 0},
      pencil.tol, "A - sigma M");
  return in_range(pencil, after<T>(pencil.m, solve), 1 / (pencil.scale + std::abs(sigma)), sigma,
                  ", shifted and inverted by an iteration");
}

template <class T>
std::optional<Transformation<T>> shifted_below(const Pencil<T>& pencil, Estimate lowest,
                                               std::size_t memory_limit) {
  const double margin = roundings * epsilon_of<T> * pencil.scale;
  double distance = std::max(lowest.distance, margin);
  bool has_tried_zero = lowest.value < -margin;
  for (int attempt = 0; attempt < 30 && distance > 0; ++attempt) {
    double sigma = lowest.value - distance;
    // Most matrices are semidefinite.
    if (sigma <= -margin && !std::exchange(has_tried_zero, true)) {
      sigma = -margin;
      lowest.value = 0;
      distance = 1e-4 * pencil.scale;
    } else {
      distance *= 4;
    }
    const auto matrix = shifted_matrix(pencil, sigma);
    if (!matrix) break;
    try {
      const auto inverse =
          std::make_shared<SparseInverse<T>>(*matrix, direct::Pivots::diagonal, memory_limit);
      if (!inverse->factors().is_positive_definite()) continue;
      return in_range(pencil, by_factors(pencil, inverse), 1 / pencil.scale, sigma, with_factors);
    } catch (const linalg::LinAlgError&) {
      continue;
    } catch (const OutOfMemoryError&) {
      break;
    }
  }
  return std::nullopt;
}

#define CUSK_INSTANTIATE(T)                                                      \
  template Transformation<T> plain(const Pencil<T>&);                            \
  template Transformation<T> shifted(const Pencil<T>&, Eigenvalue, std::size_t); \
  template std::optional<Transformation<T>> shifted_below(const Pencil<T>&, Estimate, std::size_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
