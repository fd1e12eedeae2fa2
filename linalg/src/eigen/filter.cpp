#include "eigen/filter.hpp"

#include <algorithm>
#include <cmath>

namespace cusk::detail::eigen {
namespace {

using linalg::Which;

// The outermost eigenvalue is raised to about cosh of this. More would spend products on telling
// the wanted values apart from each other.
constexpr double growth = 3;

// A spectrum that is not crowded has converged by then.
constexpr int least_looks = 3;

// Ritz values fall short of the far end by about this share of the spectrum, at most.
constexpr double far_margin = 0.02;

}  // namespace

double Filter::theta_of(double lambda) const {
  const double x = (lambda - center) / radius;
  return std::abs(x) <= 1 ? x : std::copysign(std::cosh(degree * std::acosh(std::abs(x))), x);
}

double Filter::lambda_of(double theta) const {
  const double x = std::cosh(std::acosh(std::max(std::abs(theta), 1.0)) / degree);
  return center + std::copysign(radius * x, theta);
}

// At worst the error lies at the far end, where the polynomial is only |theta| - 1 away.
double Filter::allowed(double theta, double tol) const {
  if (std::abs(theta) <= 1) return 0;
  const double lambda = lambda_of(theta);
  return tol * std::abs(lambda) * (std::abs(theta) - 1) / (std::abs(lambda - center) + radius);
}

bool Filter::is_swamped(const std::vector<Eigenvalue>& thetas) {
  return std::ranges::any_of(
      thetas, [](Eigenvalue theta) { return std::abs(theta) > 10 * std::cosh(growth); });
}

// Ritz values interlace with the eigenvalues. So if k + 1 of them lie beyond the interval, the
// wanted eigenvalues do too.
std::optional<Filter> FilterScout::look_at(const std::vector<Eigenvalue>& ritz_values) {
  // Mirrored, if need be, so that the wanted end is the upper one.
  const double sign = which_ == Which::smallest ? -1 : 1;
  for (const Eigenvalue value : ritz_values) {
    lowest_ = std::min(lowest_, sign * value.real());
    highest_ = std::max(highest_, sign * value.real());
  }
  if (++looks_ < least_looks) return std::nullopt;

  const bool wants_both_ends = which_ == Which::largest_magnitude;
  const double reach = std::cosh(growth / Filter::degree);
  const double far = lowest_ - far_margin * (highest_ - lowest_);
  const double radius =
      wants_both_ends ? std::max(highest_, -lowest_) / reach : (highest_ - far) / (reach + 1);
  const Filter filter{wants_both_ends ? 0 : sign * (far + radius), radius};
  const auto stands_out = [&](Eigenvalue value) {
    const double theta = filter.theta_of(value.real());
    return (wants_both_ends ? std::abs(theta) : sign * theta) > std::cosh(growth / 2);
  };
  if (std::ranges::count_if(ritz_values, stands_out) <= k_) return std::nullopt;
  return filter;
}

}  // namespace cusk::detail::eigen
