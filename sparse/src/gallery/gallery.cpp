#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/ranges.h>

#include <cusk/core/creation.hpp>
#include <cusk/sparse/gallery.hpp>

#include "gallery/builders.hpp"

namespace cusk {
namespace detail {
namespace {

using std::int64_t;

// The weights of the lower and upper neighbour along each axis.
StencilWeights star(double middle, std::array<double, 3> lower, std::array<double, 3> upper) {
  constexpr int centre = 13;
  constexpr std::array<int, 3> steps{9, 3, 1};
  StencilWeights weights{};
  weights[centre] = middle;
  for (int axis = 0; axis < 3; ++axis) {
    weights[centre - steps[axis]] = lower[axis];
    weights[centre + steps[axis]] = upper[axis];
  }
  return weights;
}

csr::Matrix five_points(int64_t n, double weak, const GalleryShare& share) {
  return build_stencil(1, n, star(2 + 2 * weak, {0, -1, -weak}, {0, -1, -weak}), share);
}

using Gradients = std::array<std::array<double, 3>, 8>;

int bit_of(int corner, int axis) { return (corner >> (2 - axis)) & 1; }

// The gradients of a unit cube's trilinear shape functions at one of its eight Gauss points.
Gradients shape_gradients(int gauss_point) {
  const double spread = 1 / std::sqrt(12.0);
  Gradients gradients{};
  for (int corner = 0; corner < 8; ++corner) {
    for (int axis = 0; axis < 3; ++axis) {
      double gradient = 2 * bit_of(corner, axis) - 1;
      for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
        gradient *=
            bit_of(corner, other) == bit_of(gauss_point, other) ? 0.5 + spread : 0.5 - spread;
      }
      gradients[corner][axis] = gradient;
    }
  }
  return gradients;
}

std::vector<double> hexahedron_stiffness() {
  constexpr double poisson_ratio = 0.3;
  constexpr double lambda = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio));
  constexpr double mu = 0.5 / (1 + poisson_ratio);
  constexpr std::size_t unknowns = 24;
  std::vector<double> stiffness(unknowns * unknowns);
  for (int gauss_point = 0; gauss_point < 8; ++gauss_point) {
    const Gradients gradients = shape_gradients(gauss_point);
    for (std::size_t row = 0; row < unknowns; ++row) {
      for (std::size_t column = 0; column < unknowns; ++column) {
        const auto& a = gradients[row / 3];
        const auto& b = gradients[column / 3];
        const std::size_t i = row % 3;
        const std::size_t j = column % 3;
        const double shear = i == j ? a[0] * b[0] + a[1] * b[1] + a[2] * b[2] : 0;
        stiffness[row * unknowns + column] +=
            (lambda * a[i] * b[j] + mu * (a[j] * b[i] + shear)) / 8;
      }
    }
  }
  return stiffness;
}

struct Named {
  std::string_view name;
  int dimensions;
  int entries_per_point;
  csr::Matrix (*build)(int64_t, const GalleryShare&);
};

constexpr std::array<Named, 9> systems{
    {{"poisson7", 3, 7,
      [](int64_t n, const GalleryShare& share) {
        return build_stencil(n, n, star(6, {-1, -1, -1}, {-1, -1, -1}), share);
      }},
     {"poisson27", 3, 27,
      [](int64_t n, const GalleryShare& share) {
        StencilWeights weights{};
        weights.fill(-1);
        weights[weights.size() / 2] = 26;
        return build_stencil(n, n, weights, share);
      }},
     {"poisson5", 2, 5,
      [](int64_t n, const GalleryShare& share) { return five_points(n, 1, share); }},
     {"aniso5", 2, 5,
      [](int64_t n, const GalleryShare& share) { return five_points(n, 1e-3, share); }},
     {"jumps7", 3, 7, build_jumps},
     {"fem15", 3, 15, build_tetrahedra},
     {"elasticity", 3, 3 * 81,
      [](int64_t n, const GalleryShare& share) {
        return build_elasticity(n, asarray(hexahedron_stiffness(), share.device), share);
      }},
     {"convdiff7", 3, 7,
      [](int64_t n, const GalleryShare& share) {
        return build_stencil(n, n, star(7.75, {-2, -1.5, -1.25}, {-1, -1, -1}), share);
      }},
     {"powerlaw", 1, 16, build_powerlaw}}};

// Refuses, before anything is allocated, a size whose entries may not fit 32-bit indices.
void require_size(const Named& system, int64_t n, int64_t processes) {
  const double points =
      double{INT32_MAX} * static_cast<double>(processes) / system.entries_per_point;
  const auto largest =
      static_cast<int64_t>(std::min<double>(std::pow(points, 1.0 / system.dimensions), INT32_MAX));
  if (n < 1) {
    throw ValueError(fmt::format("the size of {} must be at least 1, not {}", system.name, n));
  }
  if (n > largest) {
    throw OverflowError(fmt::format("the size of {} can be at most {} with 32-bit indices, not {}",
                                    system.name, largest, n));
  }
}

}  // namespace

csr::Matrix gallery_rows(std::string_view name, int64_t n, const GalleryShare& share) {
  for (const Named& system : systems) {
    if (system.name != name) continue;
    require_size(system, n, share.processes);
    return system.build(n, share);
  }
  throw ValueError(fmt::format("the gallery has no '{}'; it has {}", name,
                               fmt::join(sparse::gallery::names(), ", ")));
}

}  // namespace detail

namespace sparse::gallery {

using std::int64_t;

Csr<double> poisson5(int64_t n, Device device) { return make("poisson5", n, device); }
Csr<double> aniso5(int64_t n, Device device) { return make("aniso5", n, device); }
Csr<double> poisson7(int64_t n, Device device) { return make("poisson7", n, device); }
Csr<double> poisson27(int64_t n, Device device) { return make("poisson27", n, device); }
Csr<double> convdiff7(int64_t n, Device device) { return make("convdiff7", n, device); }
Csr<double> jumps7(int64_t n, Device device) { return make("jumps7", n, device); }
Csr<double> fem15(int64_t n, Device device) { return make("fem15", n, device); }
Csr<double> elasticity(int64_t n, Device device) { return make("elasticity", n, device); }
Csr<double> powerlaw(int64_t n, Device device) { return make("powerlaw", n, device); }

Csr<double> make(std::string_view name, int64_t n, Device device) {
  return Csr<double>(detail::gallery_rows(name, n, {device}));
}

std::vector<std::string> names() {
  std::vector<std::string> all;
  all.reserve(detail::systems.size());
  for (const detail::Named& system : detail::systems) all.emplace_back(system.name);
  return all;
}

Array<double> rhs(int64_t rows, Device device) { return detail::gallery_rhs(0, rows, device); }

}  // namespace sparse::gallery
}  // namespace cusk
