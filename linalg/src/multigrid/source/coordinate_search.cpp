#include "multigrid/source/coordinate_search.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce.hpp>

#include "base/vector_kernels.hpp"

namespace cusk::detail::amg {
namespace {

constexpr int radius_steps = 10;
constexpr double radius_margin = 1.25;

// Chebyshev's polynomial damps the spectrum of M S from this share of its top.
constexpr int filter_steps = 80;
constexpr double filter_edge = 0.005;

// Writes sign e_axis x v, or adds it.
struct TurnNode {
  const double* v;
  int axis;
  double sign;
  bool keeps;
  double* turned;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const auto kind = static_cast<int>(i % 3);
    const int step = (kind + 3 - axis) % 3;
    const double value =
        step == 0 ? 0 : (step == 2 ? sign : -sign) * v[i - kind + (3 - axis + 3 - kind) % 3];
    turned[i] = keeps ? turned[i] + value : value;
  }
};

struct ChebyshevStep {
  double of_step, of_image;
  const double* image;
  double *step, *x;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    step[i] = of_step * step[i] - of_image * image[i];
    x[i] += step[i];
  }
};

}  // namespace

std::optional<Array<double>> search_for_coordinates(int64_t nodes, Device device,
                                                    const Space& space, const NodeProduct& a,
                                                    const NodeProduct& cycle) {
  const int64_t rows = 3 * nodes;
  const auto new_vector = [&] { return zeros<double>(rows, device); };
  const Array<double> x = new_vector();
  const Array<double> step = new_vector();
  const Array<double> turned = new_vector();
  const Array<double> force = new_vector();
  const Array<double> sum = new_vector();
  const auto multiply = [&](const Array<double>& v) {
    for (int axis = 0; axis < 3; ++axis) {
      for_each(device, rows, TurnNode{pointer(v), axis, 1, false, pointer(turned)});
      a(turned, force);
      for_each(device, rows, TurnNode{pointer(force), axis, -1, axis > 0, pointer(sum)});
    }
    return Array<double>(sum);
  };
  const VectorScratch scratch(device, rows, space);
  const double radius =
      radius_margin * power_iteration(scratch, x, radius_steps, [&] { cycle(multiply(x), x); });

  // The answer to random loads, each of its row's size, has far more of the mode than a random x.
  fill_at_random(step, space.first_row + 1);
  a(step, force);
  fill_at_random(step, space.first_row + 2);
  multiply_elements(step, force, force);
  cycle(force, x);
  normalize(scratch, x);
  const double centre = radius * (1 + filter_edge) / 2;
  const double half_width = radius * (1 - filter_edge) / 2;
  double ratio = half_width / centre;
  for (int n = 0; n < filter_steps; ++n) {
    cycle(multiply(x), force);
    const double next = n == 0 ? ratio : 1 / (2 * centre / half_width - ratio);
    for_each(device, rows,
             ChebyshevStep{n == 0 ? 0 : next * ratio, n == 0 ? 1 / centre : 2 * next / half_width,
                           pointer(force), pointer(step), pointer(x)});
    ratio = next;
  }

  normalize(scratch, x);
  const auto energy = [&](const Array<double>& image) { return size_of_dot(scratch, x, image); };
  a(x, step);
  // For a vector at random, this is about two.
  const double share = energy(multiply(x)) / energy(step);
  return share < 0.5 ? std::optional(x.reshape({nodes, 3})) : std::nullopt;
}

}  // namespace cusk::detail::amg
