#pragma once

#include "eigen/filter.hpp"
#include "eigen/shifted_inverse.hpp"

namespace cusk::detail::eigen {

/// The operator that a Krylov method works on. It has the pencil's eigenvectors, with the values
/// theta = gain lambda, gain / (lambda - sigma), or the filter's.
template <class T>
struct Transformation {
  FastOperator op;
  std::optional<Eigenvalue> sigma{};
  std::string how{};  ///< For the report.
  double gain = 1;
  std::optional<Filter> filter{};

  /// If it inverts by factors, and so is exact but for the rounding of its result.
  std::shared_ptr<const ShiftedInverse<T>> factors{};

  int products_per_step() const { return filter ? Filter::degree : 1; }

  Eigenvalue theta_of(Eigenvalue lambda) const {
    if (filter) return filter->theta_of(lambda.real());
    if (!sigma) return gain * lambda;
    return lambda == *sigma ? std::numeric_limits<double>::max() : gain / (lambda - *sigma);
  }

  Eigenvalue lambda_of(Eigenvalue theta) const {
    if (filter) return filter->lambda_of(theta.real());
    if (!sigma) return theta / gain;
    return theta == 0.0 ? std::numeric_limits<double>::max() : *sigma + gain / theta;
  }

  /// The residual of theta that corresponds to a tolerance on lambda.
  double allowed(Eigenvalue theta, double tol) const {
    if (filter) return filter->allowed(theta.real(), tol);
    return tol * std::abs(theta) *
           (sigma ? std::min(1.0, std::abs(*sigma * theta / gain + 1.0)) : 1);
  }
};

/// M^-1 A. Throws LinAlgError if M has a row of zeros.
template <class T>
Transformation<T> plain(const Pencil<T>& pencil);

/// (A - sigma M)^-1 M, by factors where they fit and else by an iteration. A sigma that is
/// within rounding of an eigenvalue is moved a little.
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

/// The same kind of transformation for the adjoint pencil.
template <class T>
Transformation<T> adjoint_of(const Transformation<T>& transformation, const Pencil<T>& adjoint);

}  // namespace cusk::detail::eigen
