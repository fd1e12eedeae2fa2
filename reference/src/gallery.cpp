#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include <Eigen/LU>
#include <reference/sparse.hpp>

namespace reference {
namespace {

using std::int64_t;
using Point = Eigen::Array<int64_t, 3, 1>;
using Triplets = std::vector<Triplet>;

double unit_hash(int64_t i) {
  auto z = static_cast<std::uint64_t>(i + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return std::ldexp(static_cast<double>((z ^ (z >> 31)) >> 11), -53);
}

std::vector<Point> points_of(const Point& extents) {
  std::vector<Point> points;
  for (int64_t i = 0; i < extents[0]; ++i) {
    for (int64_t j = 0; j < extents[1]; ++j) {
      for (int64_t k = 0; k < extents[2]; ++k) points.emplace_back(i, j, k);
    }
  }
  return points;
}

// -1 outside the grid.
int64_t number(const Point& p, const Point& extents) {
  const bool inside = (p >= 0).all() && (p < extents).all();
  return inside ? (p[0] * extents[1] + p[1]) * extents[2] + p[2] : -1;
}

void add(Triplets& triplets, int64_t row, int64_t column, double value) {
  if (row >= 0 && column >= 0) triplets.push_back({row, column, value});
}

// `weight(offset)` is zero where there is no entry.
template <class Weight>
Matrix stencil(const Point& extents, const Weight& weight) {
  Triplets triplets;
  for (const Point& p : points_of(extents)) {
    for (const Point& corner : points_of({3, 3, 3})) {
      const Point offset = corner - 1;
      if (weight(offset) != 0) {
        add(triplets, number(p, extents), number(p + offset, extents), weight(offset));
      }
    }
  }
  return from_triplets(extents.prod(), extents.prod(), triplets);
}

Matrix faces(const Point& extents, double middle, std::array<double, 3> lower,
             std::array<double, 3> upper) {
  return stencil(extents, [&](const Point& offset) {
    Eigen::Index axis = 0;
    if (offset.abs().maxCoeff(&axis) == 0) return middle;
    if (offset.abs().sum() > 1) return 0.0;
    return offset[axis] < 0 ? lower[axis] : upper[axis];
  });
}

Matrix jumps(const Point& extents) {
  const auto conductivity = [&](const Point& p) {
    return std::pow(10, 4 * unit_hash(number(p / 10, {1000, 1000, 1000})) - 2) *
           (1 + 0.5 * unit_hash(number(p, extents)));
  };
  Triplets triplets;
  for (const Point& p : points_of(extents)) {
    for (int face = 0; face < 6; ++face) {
      Point q = p;
      q[face / 2] += face % 2 == 0 ? -1 : 1;
      const double wall_resistance = number(q, extents) < 0 ? 0 : 1 / conductivity(q);
      const double flux = 2 / (1 / conductivity(p) + wall_resistance);
      add(triplets, number(p, extents), number(p, extents), flux);
      add(triplets, number(p, extents), number(q, extents), -flux);
    }
  }
  return from_triplets(extents.prod(), extents.prod(), triplets);
}

std::vector<int64_t> shuffled_in_runs(int64_t count) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [](int64_t a, int64_t b) {
    return std::pair(a / 4096, unit_hash(a)) < std::pair(b / 4096, unit_hash(b));
  });
  return order;
}

Matrix tetrahedra(const Point& extents) {
  const std::vector<int64_t> unknowns = shuffled_in_runs(extents.prod());
  Triplets triplets;
  for (const Point& cube : points_of(extents + 1)) {
    std::array<int, 3> axes{0, 1, 2};
    do {
      Eigen::Matrix4d corners = Eigen::Matrix4d::Ones();
      std::array<int64_t, 4> rows{};
      Point p = cube;
      for (int v = 0; v < 4; ++v) {
        for (int c = 0; c < 3; ++c) {
          corners(v, c) = static_cast<double>(p[c] - cube[c]) +
                          0.3 * (unit_hash(3 * number(p, extents + 2) + c) - 0.5);
        }
        rows[v] = number(p - 1, extents) < 0 ? -1 : unknowns[number(p - 1, extents)];
        if (v < 3) ++p[axes[v]];
      }
      const Eigen::Matrix<double, 3, 4> gradients = corners.inverse().topRows<3>();
      const Eigen::Matrix4d stiffness =
          std::abs(corners.determinant()) / 6 * gradients.transpose() * gradients;
      for (int entry = 0; entry < 16; ++entry) {
        add(triplets, rows[entry / 4], rows[entry % 4], stiffness(entry / 4, entry % 4));
      }
    } while (std::next_permutation(axes.begin(), axes.end()));
  }
  return from_triplets(extents.prod(), extents.prod(), triplets);
}

// The integral of B^T D B in Voigt notation, for E = 1 and a Poisson ratio of 0.3.
Eigen::MatrixXd hexahedron_stiffness() {
  const double lambda = 0.3 / (1.3 * 0.4);
  const double mu = 0.5 / 1.3;
  Eigen::MatrixXd material = mu * Eigen::MatrixXd::Identity(6, 6);
  material.topLeftCorner(3, 3) =
      2 * mu * Eigen::Matrix3d::Identity() + Eigen::Matrix3d::Constant(lambda);
  const std::vector<Point> corners = points_of({2, 2, 2});
  Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(24, 24);
  for (const Point& gauss : corners) {
    const Eigen::Array3d at = 0.5 + (2 * gauss - 1).cast<double>() / std::sqrt(12.0);
    Eigen::MatrixXd strain = Eigen::MatrixXd::Zero(6, 24);
    for (int a = 0; a < 8; ++a) {
      const Eigen::Array3d factors = (corners[a] == 1).select(at, 1 - at);
      const Eigen::Array3d gradient =
          (2 * corners[a] - 1).cast<double>() * factors.prod() / factors;
      for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3;
        strain(i, 3 * a + i) = gradient[i];
        strain(3 + i, 3 * a + i) = gradient[j];
        strain(3 + i, 3 * a + j) = gradient[i];
      }
    }
    stiffness += strain.transpose() * material * strain / 8;
  }
  return stiffness;
}

Matrix elasticity(const Point& extents) {
  const Eigen::MatrixXd stiffness = hexahedron_stiffness();
  const std::vector<Point> corners = points_of({2, 2, 2});
  Triplets triplets;
  for (const Point& element : points_of(extents - Point(0, 1, 1))) {
    const auto unknown = [&](int local) {
      return 3 * number(element + corners[local / 3] - Point(1, 0, 0), extents) + local % 3;
    };
    for (int a = 0; a < 24; ++a) {
      for (int b = 0; b < 24; ++b) add(triplets, unknown(a), unknown(b), stiffness(a, b));
    }
  }
  return from_triplets(3 * extents.prod(), 3 * extents.prod(), triplets);
}

Matrix powerlaw(int64_t n) {
  const auto draw = [n](int64_t i, int power) {
    return static_cast<int64_t>(static_cast<double>(n) * std::pow(unit_hash(i), power));
  };
  Triplets triplets;
  for (int64_t e = 0; e < 16 * n; ++e) {
    add(triplets, draw(3 * e, 4) * 2654435761 % n, draw(3 * e + 1, 2), unit_hash(3 * e + 2));
  }
  return from_triplets(n, n, triplets);
}

}  // namespace

Matrix gallery(const std::string& name, int64_t n) {
  const Point cube(n, n, n);
  if (name == "poisson5") return faces({1, n, n}, 4, {0, -1, -1}, {0, -1, -1});
  if (name == "aniso5") return faces({1, n, n}, 2.002, {0, -1, -1e-3}, {0, -1, -1e-3});
  if (name == "poisson7") return faces(cube, 6, {-1, -1, -1}, {-1, -1, -1});
  if (name == "convdiff7") return faces(cube, 7.75, {-2, -1.5, -1.25}, {-1, -1, -1});
  if (name == "poisson27") {
    return stencil(cube, [](const Point& o) { return (o == 0).all() ? 26.0 : -1.0; });
  }
  if (name == "jumps7") return jumps(cube);
  if (name == "fem15") return tetrahedra(cube);
  if (name == "elasticity") return elasticity(cube);
  if (name == "powerlaw") return powerlaw(n);
  throw std::invalid_argument("the reference has no " + name);
}

Vector gallery_rhs(int64_t rows) {
  Vector b;
  for (int64_t i = 0; i < rows; ++i) b.emplace_back(unit_hash(i));
  return b;
}

}  // namespace reference
