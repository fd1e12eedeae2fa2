// A few power steps with B = I - A / M give the moments of its spectrum, and those give the Ritz
// values that as many steps of Lanczos would, with no scalar between the steps.

#include "multigrid/smoother/weights.hpp"

#include <algorithm>
#include <numbers>

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

constexpr int power_steps = 4;
// They find about nine tenths of the radius, and a smoother bears a fifth more than it is made for.
constexpr double margin = 1.1;

struct RandomStart {
  Reals m, x;
  double* one;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (i == 0) *one = 1;
    x.set(i, (static_cast<double>(hash_of(i) >> 40) * 0x1p-23 - 1) / std::sqrt(std::fabs(m[i])));
  }
};

struct Moments {
  double even = 0, odd = 0;
  friend CUSK_HOST_DEVICE Moments operator+(Moments a, Moments b) {
    return {a.even + b.even, a.odd + b.odd};
  }
};

struct MomentsOf {
  Reals m, x, next;
  CUSK_HOST_DEVICE Moments operator()(int64_t i) const {
    const double weighed = std::fabs(m[i]) * x[i];
    return {weighed * x[i], weighed * next[i]};
  }
};

// Whether the Hankel matrix of the moments of B - bound is positive definite.
CUSK_HOST_DEVICE bool lies_below_ritz_values(double bound, const double* moments) {
  double h[power_steps][power_steps];  // NOLINT(modernize-avoid-c-arrays): device code
  for (int i = 0; i < power_steps; ++i) {
    for (int j = 0; j < power_steps; ++j) h[i][j] = moments[i + j + 1] - bound * moments[i + j];
    // For their rounding, where there are fewer eigenvalues than steps.
    h[i][i] += 1e-6 * moments[0];
  }
  for (int k = 0; k < power_steps; ++k) {
    if (!(h[k][k] > 0)) return false;
    for (int i = k + 1; i < power_steps; ++i) {
      for (int j = k + 1; j < power_steps; ++j) h[i][j] -= h[i][k] / h[k][k] * h[k][j];
    }
  }
  return true;
}

CUSK_HOST_DEVICE double radius_from(const double* moments) {
  double low = 1 - safe_radius;
  double high = 0;
  for (int halving = 0; halving < 12; ++halving) {
    const double middle = (low + high) / 2;
    (lies_below_ritz_values(middle, moments) ? low : high) = middle;
  }
  return lesser(double{safe_radius}, margin * (1 - low));
}

// On the device, so that the host need not wait for the moments.
struct Weigh {
  const double* moments;
  double bound;  // The radius, if there are no moments.
  double* weights;
  int64_t parts;                            // Of each weight.
  double for_radius_of_one[most_sweeps]{};  // NOLINT(modernize-avoid-c-arrays): device code

  CUSK_HOST_DEVICE void operator()(int64_t step) const {
    const double top = moments != nullptr ? radius_from(moments) : bound;
    weights[step * parts] = for_radius_of_one[step] / top;
  }
};

// Of the interval that a symmetric smoother damps, as a share of the radius.
double lower_end(int degree) { return 1 / std::max(5.0, 1.25 * degree * degree); }

// Overwrites the level's vectors.
Array<double> moments_of(const Level& level) {
  const Device device = level.m.buffer.device();
  const int64_t rows = level.m.size();
  const auto one = empty<double>(1, device);
  auto moments = empty<double>(2 * power_steps, device);
  const ReductionScratch scratch(device, rows);
  const UntypedArray* x = &level.x;
  const UntypedArray* next = &level.other;
  for_each(device, rows, RandomStart{Reals(level.m), Reals(*x), pointer(one)});
  for (int step = 0; step < power_steps; ++step) {
    level.run({Action::relax, &level.a, x, next, nullptr, &level.m, pointer(one)});
    transform_reduce(scratch, rows, MomentsOf{Reals(level.m), Reals(*x), Reals(*next)},
                     StoreSum<Moments>{reinterpret_cast<Moments*>(pointer(moments)) + step});
    std::swap(x, next);
  }
  if (level.off_diagonal) level.off_diagonal->halo_of_a().space().add_up(moments);
  return moments;
}

}  // namespace

std::vector<double> chebyshev_weights(int degree, bool is_symmetric) {
  // Weights above 2 / radius amplify eigenvalues off the real axis, and the top half needs none.
  const bool keeps_to_top_half = !is_symmetric && degree > 1;
  const double low = keeps_to_top_half ? 0.5 : lower_end(degree);
  std::vector<double> weights(degree);
  for (int step = 0; step < degree; ++step) {
    const double node = std::cos(std::numbers::pi * (step + 0.5) / degree);
    weights[step] = 2 / (1 + low + (1 - low) * node);
  }
  return weights;
}

void weigh_relaxations(const Level& level, const Recipe& recipe) {
  const int degree = level.degree();
  const bool is_chebyshev = recipe.smoother == linalg::Smoother::chebyshev && !level.inverse;
  // A polynomial of higher degree grows fast just past an estimate.
  const bool estimates = is_chebyshev && recipe.radius == Recipe::Radius::estimated && degree <= 2;
  const auto moments = estimates ? std::optional(moments_of(level)) : std::nullopt;
  // The polynomial stays below one up to the sum of its interval's ends.
  const double bound = recipe.radius == Recipe::Radius::least_safe
                           ? 1.02 * safe_radius / (1 + lower_end(degree))
                           : safe_radius;
  Weigh weigh{moments ? pointer(*moments) : nullptr, is_chebyshev ? bound : 1,
              pointer(level.weights), level.weights.shape(1)};
  std::ranges::copy(
      is_chebyshev ? chebyshev_weights(degree, recipe.is_symmetric) : std::vector(degree, 1.0),
      weigh.for_radius_of_one);
  for_each(level.weights.device(), degree, weigh);
}

}  // namespace cusk::detail::amg
