#include "amg/elements.hpp"

#include <map>

namespace support {
namespace {

using std::int64_t;

constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};

// Between zero and one.
double scattered(int64_t number) {
  const double wave = 43758.5453 * std::sin(12.9898 * static_cast<double>(number + 1));
  return wave - std::floor(wave);
}

// Nodes on a face stay in it.
double jitter(int64_t place, int64_t side, int64_t number) {
  return place > 0 && place + 1 < side ? 0.4 * scattered(number) - 0.2 : 0;
}

// An element's shape functions at one of the quadrature's points.
std::vector<Function> functions_at(int point, const std::array<Point, 4>& slopes, bool is_linear) {
  const auto at = [&](int n) { return n == point ? 0.5854101966249685 : 0.1381966011250105; };
  std::vector<Function> functions;
  functions.reserve(4 + edges.size());
  for (int n = 0; n < 4; ++n) {
    functions.push_back(
        is_linear ? Function{at(n), slopes[n]}
                  : Function{at(n) * (2 * at(n) - 1), mixed(4 * at(n) - 1, slopes[n], 0, {})});
  }
  for (const auto [m, n] : edges) {
    functions.push_back({4 * at(m) * at(n), mixed(4 * at(m), slopes[n], 4 * at(n), slopes[m])});
  }
  return functions;
}

Matrix held(const Matrix& a, int64_t first_rows) {
  return changed(a, [=](auto i, auto j, double value) {
    return i >= first_rows && j >= first_rows ? value : i == j ? 1.0 : 0.0;
  });
}

// Adds the matrix of the energy weight (sum of factor times unknown)^2.
void add_square(std::vector<Triplet>& all, double weight,
                const std::map<int64_t, double>& factors) {
  for (const auto& [i, left] : factors) {
    for (const auto& [j, right] : factors) all.push_back({i, j, weight * left * right});
  }
}

}  // namespace

std::array<Point, 4> Mesh::slopes_in(const std::vector<int64_t>& element, double& volume) const {
  const auto side = [&](int n) { return mixed(1, points[element[n]], -1, points[element[0]]); };
  const double determinant = dot(side(1), cross(side(2), side(3)));
  volume = std::abs(determinant) / 6;
  std::array<Point, 4> slopes{};
  for (int n = 1; n < 4; ++n) {
    slopes[n] = mixed(1 / determinant, cross(side(n % 3 + 1), side((n + 1) % 3 + 1)), 0, {});
    slopes[0] = mixed(1, slopes[0], -1, slopes[n]);
  }
  return slopes;
}

Matrix assembled(const Mesh& mesh, int kinds, const Term& term) {
  std::vector<Triplet> all;
  for (const auto& nodes : mesh.elements) {
    double volume = 0;
    const std::array<Point, 4> slopes = mesh.slopes_in(nodes, volume);
    const std::size_t first = all.size();
    for (int point = 0; point < 4; ++point) {
      const std::vector<Function> functions = functions_at(point, slopes, nodes.size() == 4);
      const int size = static_cast<int>(nodes.size()) * kinds;
      for (int k = 0; k < size * size; ++k) {
        const int i = k / size;
        const int j = k % size;
        if (point == 0) {
          all.push_back(
              {nodes[i / kinds] * kinds + i % kinds, nodes[j / kinds] * kinds + j % kinds, 0});
        }
        all[first + k].value +=
            volume / 4 * term(functions[i / kinds], functions[j / kinds], i % kinds, j % kinds);
      }
    }
  }
  return reference::from_triplets(mesh.nodes() * kinds, mesh.nodes() * kinds, all);
}

Mesh::Mesh(std::array<int64_t, 3> cubes, int degree) {
  const std::array<int64_t, 3> sides{degree * cubes[0] + 1, degree * cubes[1] + 1,
                                     degree * cubes[2] + 1};
  const std::array<int64_t, 3> strides{sides[1] * sides[2], sides[2], 1};
  wall = strides[0];
  points.resize(sides[0] * wall);
  std::map<int64_t, int64_t> corners;
  for (int64_t node = 0; node < nodes(); ++node) {
    bool is_corner = true;
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t place = node / strides[axis] % sides[axis];
      is_corner = is_corner && place % degree == 0;
      points[node][axis] =
          static_cast<double>(place) / degree + jitter(place, sides[axis], 3 * node + axis);
    }
    if (is_corner) corners.emplace(node, corners.size());
  }
  const auto split_edges = std::span(edges).first(degree == 2 ? 6 : 0);
  std::map<std::pair<int64_t, int64_t>, double> weights;
  for (int64_t cube = 0; cube < cubes[0] * cubes[1] * cubes[2]; ++cube) {
    const std::array<int64_t, 3> place{cube / cubes[2] / cubes[1], cube / cubes[2] % cubes[1],
                                       cube % cubes[2]};
    // Each tetrahedron follows three of the cube's edges from one corner to the opposite one.
    std::array<int, 3> axes{0, 1, 2};
    for (bool has_next = true; has_next; has_next = std::ranges::next_permutation(axes).found) {
      std::vector<int64_t> own{degree * (place[0] * strides[0] + place[1] * strides[1] + place[2])};
      for (const int axis : axes) own.push_back(own.back() + degree * strides[axis]);
      for (int n = 0; n < 4; ++n) weights[{own[n], corners.at(own[n])}] = 1;
      for (const auto [m, n] : split_edges) {
        own.push_back((own[m] + own[n]) / 2);
        points[own.back()] = mixed(0.5, points[own[m]], 0.5, points[own[n]]);
        for (const int end : {m, n}) weights[{own.back(), corners.at(own[end])}] = 0.5;
      }
      elements.push_back(own);
    }
  }
  std::vector<Triplet> all;
  all.reserve(weights.size());
  for (const auto& [place, weight] : weights) all.push_back({place.first, place.second, weight});
  from_corners = reference::from_triplets(nodes(), std::ssize(corners), all);
}

cusk::Array<double> Mesh::coordinates() const {
  std::vector<double> flat;
  for (const Point& point : points) flat.insert(flat.end(), point.begin(), point.end());
  return cusk::asarray(flat).reshape({nodes(), 3});
}

Matrix stiffness(const Mesh& mesh) {
  return assembled(mesh, 1, [](Function v, Function u, int, int) { return dot(v.slope, u.slope); });
}

Matrix mass(const Mesh& mesh) {
  return assembled(mesh, 1, [](Function v, Function u, int, int) { return v.value * u.value; });
}

Matrix conduction(const Mesh& mesh) { return held(stiffness(mesh), mesh.wall); }

Matrix steel(const Mesh& mesh) {
  const auto term = [](Function v, Function u, int i, int j) {
    return 1.2e11 * v.slope[i] * u.slope[j] +
           8e10 * (v.slope[j] * u.slope[i] + (i == j ? dot(v.slope, u.slope) : 0));
  };
  return held(assembled(mesh, 3, term), 3 * mesh.wall);
}

Matrix convection(const Mesh& mesh, double diffusivity, double upwinding) {
  const Point wind{1, 0, 0};
  const auto term = [&](Function v, Function u, int, int) {
    return diffusivity * dot(v.slope, u.slope) +
           (v.value + upwinding * dot(wind, v.slope)) * dot(wind, u.slope);
  };
  return held(assembled(mesh, 1, term), mesh.wall);
}

Matrix helmholtz(const Mesh& mesh, double wavenumber) {
  std::vector<Triplet> all = triplets_of(
      reference::add(stiffness(mesh), reference::scale(-wavenumber * wavenumber, mass(mesh))));
  for (int64_t i = 0; i < mesh.wall; ++i) all.push_back({i, i, Complex(0, -wavenumber)});
  return reference::from_triplets(mesh.nodes(), mesh.nodes(), all);
}

Matrix from_hierarchical(const Mesh& mesh) {
  std::vector<int64_t> node_of_corner(mesh.from_corners.columns);
  std::vector<Triplet> all = triplets_of(mesh.from_corners);
  std::vector<Triplet> bubbles;
  for (const Triplet& weight : all) {
    if (weight.value == 1.0) node_of_corner[weight.column] = weight.row;
    if (weight.value != 1.0) bubbles.push_back({weight.row, weight.row, -0.1});
  }
  for (Triplet& weight : all) weight.column = node_of_corner[weight.column];
  all.insert(all.end(), bubbles.begin(), bubbles.end());
  return reference::from_triplets(mesh.nodes(), mesh.nodes(), all);
}

Matrix frame(const Mesh& mesh) {
  std::vector<Triplet> all;
  for (const Triplet& link : triplets_of(stiffness(mesh))) {
    const auto [i, j] = std::pair(link.row, link.column);
    if (i >= j) continue;
    const Point along = mixed(1, mesh.points[j], -1, mesh.points[i]);
    for (int axis = 0; axis < 3; ++axis) {
      // The strain is what the ends' mean rotation leaves of their relative displacement.
      std::map<int64_t, double> strain;
      for (const int64_t end : {i, j}) {
        for (int kind = 0; kind < 6; ++kind) strain[6 * end + kind] = 0;
        strain[6 * end + axis] = end == j ? 1 : -1;
        strain[6 * end + 3 + (axis + 1) % 3] = -along[(axis + 2) % 3] / 2;
        strain[6 * end + 3 + (axis + 2) % 3] = along[(axis + 1) % 3] / 2;
      }
      add_square(all, 1, strain);
      add_square(all, 0.1, {{6 * i + 3 + axis, -1}, {6 * j + 3 + axis, 1}});
    }
  }
  return held(reference::from_triplets(6 * mesh.nodes(), 6 * mesh.nodes(), all), 6 * mesh.wall);
}

Matrix discontinuous(int64_t n) {
  constexpr double penalty = 6;
  std::vector<Triplet> all;
  for (int64_t cell = 0; cell < n * n; ++cell) {
    const int64_t own = 3 * cell;
    if (cell < n) add_square(all, penalty, {{own, 1}, {own + 1, -0.5}});
    for (const int axis : {0, 1}) {
      add_square(all, 1, {{own + 1 + axis, 1}});
      if ((axis == 0 ? cell / n : cell % n) == n - 1) continue;
      const int64_t next = own + 3 * (axis == 0 ? n : 1);
      const std::map<int64_t, double> jump{
          {own, 1}, {own + 1 + axis, 0.5}, {next, -1}, {next + 1 + axis, 0.5}};
      add_square(all, penalty, jump);
      add_square(all, penalty / 12, {{own + 2 - axis, 1}, {next + 2 - axis, -1}});
      for (const auto& [i, factor] : jump) {
        for (const int64_t slope : {own + 1 + axis, next + 1 + axis}) {
          all.insert(all.end(), {{i, slope, -factor / 2}, {slope, i, -factor / 2}});
        }
      }
    }
  }
  return reference::from_triplets(3 * n * n, 3 * n * n, all);
}

Matrix power_law_graph(int64_t vertices) {
  std::vector<Triplet> all{{0, 0, 1}};
  for (int64_t link = 3; link < 3 * vertices; ++link) {
    const int64_t i = link / 3;
    const auto j = static_cast<int64_t>(static_cast<double>(i) * std::pow(scattered(2 * link), 5));
    add_square(all, std::pow(10, 6 * scattered(2 * link + 1) - 3), {{i, 1}, {j, -1}});
  }
  return reference::from_triplets(vertices, vertices, all);
}

Matrix selected(const Matrix& a, const reference::Indices& unknowns) {
  reference::Indices place(a.rows, -1);
  for (int64_t i = 0; i < std::ssize(unknowns); ++i) place[unknowns[i]] = i;
  std::vector<Triplet> all;
  for (const auto& [i, j, value] : triplets_of(a)) {
    if (place[i] >= 0 && place[j] >= 0) all.push_back({place[i], place[j], value});
  }
  return reference::from_triplets(std::ssize(unknowns), std::ssize(unknowns), all);
}

Matrix for_each_kind(const Matrix& p, int64_t unknowns) {
  std::vector<Triplet> all;
  for (const auto& [i, j, value] : triplets_of(p)) {
    for (int64_t kind = 0; kind < unknowns; ++kind) {
      all.push_back({i * unknowns + kind, j * unknowns + kind, value});
    }
  }
  return reference::from_triplets(p.rows * unknowns, p.columns * unknowns, all);
}

}  // namespace support
