#include "hard_systems.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include <cusk/dense.hpp>

namespace bench {
namespace {

using namespace cusk;
using Matrix = sparse::Csr<double>;
using Point = std::array<int, 3>;

std::mt19937 same_each_run() {
  return std::mt19937(1);  // NOLINT(bugprone-random-generator-seed)
}

struct Triplets {
  std::vector<std::int32_t> rows, columns;
  std::vector<double> values;

  void add(int row, int column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
  Matrix to_csr(int n) const {
    return sparse::Coo<double>({n, n}, asarray(rows), asarray(columns), asarray(values)).to_csr();
  }
};

enum class Walls : std::uint8_t { dirichlet, neumann, periodic };

// Finite volumes. `pull(point, axis, side)` is minus the entry towards that neighbour.
Matrix volumes(Point size, Walls walls, const std::function<double(Point, int, int)>& pull) {
  const auto number = [&](Point p) { return (p[0] * size[1] + p[1]) * size[2] + p[2]; };
  const int n = size[0] * size[1] * size[2];
  Triplets a;
  for (int i = 0; i < n; ++i) {
    const Point p{i / size[2] / size[1], i / size[2] % size[1], i % size[2]};
    double diagonal = 0;
    for (int face = size[0] > 1 ? 0 : 2; face < 6; ++face) {
      const int axis = face / 2;
      const int side = 2 * (face % 2) - 1;
      Point q = p;
      q[axis] = (p[axis] + side + size[axis]) % size[axis];
      const bool is_open = q[axis] == p[axis] + side || walls == Walls::periodic;
      const double value = pull(p, axis, side);
      if (is_open) a.add(i, number(q), -value);
      if (is_open || walls == Walls::dirichlet) diagonal += value;
    }
    a.add(i, i, diagonal);
  }
  return a.to_csr(n);
}

Matrix diffusion(int n, Walls walls, const std::function<double(Point)>& conductivity) {
  return volumes({n, n, n}, walls, [&](Point p, int axis, int side) {
    const double here = conductivity(p);
    p[axis] = std::clamp(p[axis] + side, 0, n - 1);
    return 2 / (1 / here + 1 / conductivity(p));
  });
}

// Bilinear elements on squares, for a diffusion of 1 at this angle and `across` normal to it.
Matrix rotated(int n, double degrees, double across) {
  const double c = std::cos(degrees * M_PI / 180);
  const double s = std::sin(degrees * M_PI / 180);
  const double xx = c * c + across * s * s;
  const double yy = s * s + across * c * c;
  const auto stiffness = [](int step) { return step == 0 ? 2.0 : -1.0; };
  const auto mass = [](int step) { return step == 0 ? 4.0 / 6 : 1.0 / 6; };
  Triplets a;
  for (int i = 0; i < n * n; ++i) {
    for (int k = 0; k < 9; ++k) {
      const int dx = k / 3 - 1;
      const int dy = k % 3 - 1;
      if (std::min(i / n + dx, i % n + dy) < 0 || std::max(i / n + dx, i % n + dy) >= n) continue;
      a.add(i, i + dx * n + dy,
            xx * stiffness(dx) * mass(dy) + yy * mass(dx) * stiffness(dy) -
                (1 - across) * c * s * dx * dy / 2);
    }
  }
  return a.to_csr(n * n);
}

Matrix rough_field(int n) {
  std::mt19937 engine = same_each_run();
  std::normal_distribution<double> normal(0, 2);
  std::vector<double> field(static_cast<std::size_t>(n) * n * n);
  for (double& value : field) value = std::exp(normal(engine));
  return diffusion(n, Walls::dirichlet,
                   [&](Point p) { return field[(p[0] * n + p[1]) * n + p[2]]; });
}

Matrix equilibrated(const Matrix& a) {
  const auto inverse = sparse::eye(a.shape(0));
  inverse.data().assign(1 / a.diagonal());
  return matmul(inverse, a);
}

Matrix bubbles(int n) {
  return diffusion(n, Walls::neumann, [](Point p) {
    return std::hypot(p[0] % 32 - 15.5, p[1] % 32 - 15.5, p[2] % 32 - 15.5) < 11 ? 1000.0 : 1.0;
  });
}

// Cells grow ten thousand times from one wall, and pass through being cubes.
Matrix boundary_layer(int n) {
  const auto height = [n](double layer) { return 1e-3 * std::pow(1e4, layer / n); };
  return volumes({n, n, n}, Walls::dirichlet, [&](Point p, int axis, int side) {
    return axis == 0 ? 1 / height(p[0] + 0.5 * side) : height(p[0]);
  });
}

Matrix vortex(int n, double peclet) {
  return volumes({1, n, n}, Walls::dirichlet, [=](Point p, int axis, int side) {
    const double x = 2 * (p[1] + 0.5) / n - 1;
    const double y = 2 * (p[2] + 0.5) / n - 1;
    const double speed = axis == 1 ? y * (1 - x * x) : -x * (1 - y * y);
    return 1 + std::max(0.0, -side * peclet * speed);
  });
}

}  // namespace

std::vector<HardSystem> hard_systems() {
  const auto uniform = [](Point) { return 1.0; };
  return {{"Neumann, 128^3", [=] { return diffusion(128, Walls::neumann, uniform); }},
          {"periodic, 128^3", [=] { return diffusion(128, Walls::periodic, uniform); }},
          {"bubbles of 1000 times the conductivity, Neumann, 128^3", [] { return bubbles(128); }},
          {"log-normal cells, sigma 2, 128^3", [] { return rough_field(128); }},
          {"the same, each row divided by its diagonal entry",
           [] { return equilibrated(rough_field(128)); }},
          {"boundary layer, stretched 10^4, 128^3", [] { return boundary_layer(128); }},
          {"bilinear elements, anisotropy 0.001, 1024^2", [] { return rotated(1024, 0, 1e-3); }},
          {"the same, 0.01 at 30 degrees", [] { return rotated(1024, 30, 1e-2); }},
          {"upwind vortex, cell Peclet 1, 1024^2", [] { return vortex(1024, 1); }},
          {"the same, cell Peclet 100", [] { return vortex(1024, 100); }}};
}

Matrix renumbered(const Matrix& a) {
  std::vector<std::int32_t> order(a.shape(0));
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), same_each_run());
  return sparse::permute(a, asarray(order), asarray(order));
}

Array<double> grid_points(std::int64_t n) {
  std::vector<double> points;
  for (std::int64_t i = 0; i < n * n * n; ++i) {
    for (const std::int64_t step : {i / n / n, i / n % n, i % n}) {
      points.push_back(static_cast<double>(step));
    }
  }
  return asarray(points).reshape({n * n * n, 3});
}

}  // namespace bench
