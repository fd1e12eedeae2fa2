#include "solver/setup.hpp"

#include <cmath>

#include <fmt/core.h>

#include <cusk/core/stream.hpp>
#include <cusk/linalg/error.hpp>

#include "precond/jacobi_kernels.hpp"
#include "solver/stopwatch.hpp"

namespace cusk::detail {
namespace {

using linalg::Precond;

void require_tolerance(std::string_view name, double value) {
  if (value < 0 || !std::isfinite(value)) {
    throw ValueError(fmt::format("{} must be finite and not negative, but is {}", name, value));
  }
}

template <class T>
void require_solvable(const linalg::LinearOperator<T>& a, const linalg::SolverOptions& options) {
  if (a.shape(0) != a.shape(1)) {
    throw ShapeError(
        fmt::format("the matrix must be square, but has shape {}", to_string(a.shape())));
  }
  if (options.precond == Precond::jacobi && a.implementation().as_matrix() == nullptr) {
    throw ValueError("jacobi needs a matrix's diagonal, and this operator is a function");
  }
}

}  // namespace

template <class T>
Setup<T>::Setup(const linalg::LinearOperator<T>& a, linalg::SolverOptions options)
    : a_(a), options_(std::move(options)) {
  require_tolerance("rtol", options_.rtol.value_or(0));
  require_tolerance("atol", options_.atol);
  if (options_.maxiter.value_or(0) < 0) {
    throw ValueError(fmt::format("maxiter must not be negative, but is {}", *options_.maxiter));
  }
  update(a);
}

template <class T>
void Setup<T>::update(const linalg::LinearOperator<T>& a) {
  require_solvable(a, options_);
  const Stopwatch stopwatch;
  a_ = a;
  refresh();
  Stream::current(a_.device()).synchronize();
  setup_ms_ = stopwatch.elapsed_ms();
}

template <class T>
bool Setup<T>::catch_up() {
  return a_.implementation().as_matrix() != nullptr && refresh() != Change::none;
}

template <class T>
Cg<T>& Setup<T>::method() {
  if (!parts_) build();
  return parts_->cg;
}

template <class T>
Change Setup<T>::refresh() {
  // Taken out, so that an exception cannot leave them half refreshed.
  std::optional<Parts> parts = std::exchange(parts_, std::nullopt);
  const Change change = parts ? parts->fast.refresh(a_) : Change::pattern;
  const bool reusable =
      change == Change::none ||
      (change == Change::values && (options_.precond == Precond::none ||
                                    choose_precond(parts->inverse_diagonal) == Precond::jacobi));
  if (reusable) {
    parts_ = std::move(parts);
  } else {
    parts.reset();
    build();
  }
  return change;
}

template <class T>
void Setup<T>::build() {
  std::optional<Array<T>> inverse_diagonal;
  if (options_.precond != Precond::none && a_.implementation().as_matrix() != nullptr) {
    inverse_diagonal = empty<T>(a_.shape(0), a_.device());
  }
  precond_ = choose_precond(inverse_diagonal);
  if (precond_ == Precond::none) inverse_diagonal.reset();
  const FastOperator<T> fast(a_);
  parts_.emplace(
      Parts{fast, inverse_diagonal, Cg<T>(fast, inverse_diagonal, a_.shape(0), a_.device())});
}

// Fills `inverse_diagonal`, if there is one, to see whether Jacobi can be used.
template <class T>
Precond Setup<T>::choose_precond(const std::optional<Array<T>>& inverse_diagonal) const {
  if (!inverse_diagonal) return Precond::none;
  a_.implementation().as_matrix()->diagonal(*inverse_diagonal);
  const DiagonalFaults faults = invert_diagonal(*inverse_diagonal);
  if (options_.precond == Precond::automatic) {
    return faults.not_invertible || faults.not_positive ? Precond::none : Precond::jacobi;
  }
  if (faults.not_invertible) {
    throw linalg::LinAlgError(fmt::format(
        "jacobi cannot divide by the diagonal entry of row {}: it is zero, missing or too small",
        *faults.not_invertible));
  }
  return Precond::jacobi;
}

#define CUSK_INSTANTIATE(T) template class Setup<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
