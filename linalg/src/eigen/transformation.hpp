#pragma once

#include "eigen/filter.hpp"
#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// The operator that a Krylov method works on. It has the pencil's eigenvectors, with the values
/// theta = gain lambda, gain / (lambda - sigma), or the filter's.
template <class T>
struct Transformation {
  FastOperator<T> op;
  std::optional<Eigenvalue> sigma{};
  std::string how{};  ///< For the report.
  double gain = 1;
  std::optional<Filter> filter{};

  int products_per_step() const { return filter ? Filter::degree : 1; }

  Eigenvalue theta_of(Eigenvalue lambda) const {
    if (filter) return filter->theta_of(lambda.real());
    if (!sigma) return gain * lambda;
    return lambda == *sigma ? std::numeric_limits<double>::max() : gain / (lambda - *sigma);
  }

  /// The residual of theta that corresponds to a tolerance on lambda.
  double allowed(Eigenvalue theta, double tol) const {
    if (filter) return filter->allowed(theta.real(), tol);
    return tol * std::abs(theta) *
           (sigma ? std::min(1.0, std::abs(*sigma * theta / gain + 1.0)) : 1);
  }
};

/// M^-1 A.
template <class T>
Transformation<T> plain(const Pencil<T>& pencil);

/// (A - sigma M)^-1 M, by factors where they fit and else by an iteration. A sigma that is an
/// eigenvalue is moved a little.
template <class T>
Transformation<T> shifted(const Pencil<T>& pencil, Eigenvalue sigma, std::size_t memory_limit);

/// An eigenvalue is within `distance` of `value`.
struct Estimate {
  double value = 0;
  double distance = 0;
};

/// The same for Hermitian matrices, with a sigma that the factors prove to be below every
/// eigenvalue. Nothing if they do not fit.
template <class T>
std::optional<Transformation<T>> shifted_below(const Pencil<T>& pencil, Estimate lowest,
                                               std::size_t memory_limit);

}  // namespace cusk::detail::eigen
