#include "coupled/systems.hpp"

#include <map>
#include <numeric>

namespace support {
namespace {

using std::int64_t;

reference::Indices all_below(int64_t count) {
  reference::Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

template <class Item>
std::vector<Item> picked(const std::vector<Item>& all, const reference::Indices& places) {
  std::vector<Item> some;
  some.reserve(places.size());
  for (const int64_t place : places) some.push_back(all[place]);
  return some;
}

// A bit for each face of the box that the node lies on.
unsigned faces_at(const Mesh& mesh, int64_t node) {
  unsigned faces = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (mesh.points[node][axis] < 1e-9) faces |= 1U << axis;
    if (mesh.points[node][axis] > mesh.points.back()[axis] - 1e-9) faces |= 8U << axis;
  }
  return faces;
}

// Takes the unknowns of a flow to three velocities and a pressure at each node of the mesh.
Matrix to_equal_order(const Mesh& mesh, std::vector<int>& fields, reference::Indices& nodes) {
  std::vector<Triplet> all;
  reference::Indices of_corner(mesh.from_corners.columns);
  const Matrix& p = mesh.from_corners;
  for (int64_t node = 0; node < mesh.nodes(); ++node) {
    const bool is_corner = p.indptr[node + 1] - p.indptr[node] == 1;
    for (int kind = 0; kind < (is_corner ? 4 : 3); ++kind) {
      if (kind < 3) all.push_back({4 * node + kind, std::ssize(fields), 1});
      if (kind == 3) of_corner[p.indices[p.indptr[node]]] = std::ssize(fields);
      fields.push_back(kind);
      nodes.push_back(node);
    }
  }
  for (const Triplet& weight : triplets_of(p)) {
    all.push_back({4 * weight.row + 3, of_corner[weight.column], weight.value});
  }
  return reference::from_triplets(4 * mesh.nodes(), std::ssize(fields), all);
}

void add_flux(std::vector<Triplet>& all, std::array<int64_t, 2> rows, int64_t column,
              double slope) {
  all.insert(all.end(), {{rows[0], column, slope}, {rows[1], column, -slope}});
}

Term terms_of(const Fluid& fluid, double stabilization) {
  return [=](Function v, Function u, int i, int j) {
    if (i == 3 && j == 3) {
      return -stabilization * dot(v.slope, u.slope) - fluid.compressibility * v.value * u.value;
    }
    if (i == 3 || j == 3) return i == 3 ? -v.value * u.slope[j] : -v.slope[i] * u.value;
    const double own = fluid.viscosity * dot(v.slope, u.slope) +
                       v.value * (fluid.inertia * u.value + fluid.wind * u.slope[0]);
    const double shear = fluid.has_stress_form ? fluid.viscosity * v.slope[j] * u.slope[i] : 0;
    return (i == j ? own : 0) + shear;
  };
}

// Water flows from the first cell to the last.
struct Waterflood {
  Reservoir given;
  std::vector<Triplet> all{};

  double distance(int64_t cell) const {
    const int64_t row = cell / given.n;
    return std::hypot(row, cell % given.n) / static_cast<double>(given.n);
  }
  double saturation(int64_t cell, int phase) const {
    const double water = 0.1 + 0.7 / (1 + std::exp(20 * (distance(cell) - 0.5)));
    return phase == 0 ? water : (1 - water) / (given.phases - 1);
  }
  double mobility(int64_t cell, int phase) const {
    return std::pow(saturation(cell, phase), 2) / (0.3 + phase);
  }

  // The last phase fills what the others leave.
  void add_by_saturation(int64_t row, int64_t cell, int phase, double slope) {
    for (int other = 0; other < given.phases - 1; ++other) {
      if (other != phase && phase < given.phases - 1) continue;
      all.push_back({row, given.phases * cell + other + 1, other == phase ? slope : -slope});
    }
  }

  void add_face(int64_t cell, int phase, int axis) {
    const int64_t next = cell + (axis == 0 ? 1 : given.n);
    const int64_t here = given.phases * cell;
    const int64_t there = given.phases * next;
    const std::array<int64_t, 2> rows{here + phase, there + phase};
    const double flux =
        1e-5 * std::pow(rough(cell, axis), given.decades / 2) * mobility(cell, phase);
    add_flux(all, rows, here, flux);
    add_flux(all, rows, there, -flux);
    const double carried = 2e7 * flux / saturation(cell, phase) * (distance(next) - distance(cell));
    add_by_saturation(rows[0], cell, phase, carried);
    add_by_saturation(rows[1], cell, phase, -carried);
    if (phase > 0 || given.capillarity == 0) return;
    add_flux(all, rows, here + 1, flux * given.capillarity);
    add_flux(all, rows, there + 1, -flux * given.capillarity);
  }

  // Returns the well's source.
  double add_storage_and_well(int64_t cell, int phase) {
    const int64_t row = given.phases * cell + phase;
    const bool produces = cell == given.n * given.n - 1;
    const double well = cell == 0 || produces ? 1e-4 * mobility(cell, phase) : 0;
    all.push_back({row, row - phase, 1e-9 * given.storage * saturation(cell, phase) + well});
    add_by_saturation(row, cell, phase, given.storage);
    if (produces) return -saturation(cell, phase);
    return row == 0 ? 1 : 0;
  }
};

// The unknown of each edge that lies on no wall, or -1.
class Edges {
 public:
  explicit Edges(const Mesh& mesh) : mesh_(mesh) {}

  int64_t number(int64_t from, int64_t to) {
    if ((faces_at(mesh_, from) & faces_at(mesh_, to)) != 0) return -1;
    const auto [place, is_new] = numbers_.try_emplace({from, to}, numbers_.size());
    if (is_new) {
      gradient.insert(gradient.end(), {{place->second, from, -1}, {place->second, to, 1}});
    }
    return place->second;
  }
  int64_t count() const { return std::ssize(numbers_); }

  std::vector<Triplet> gradient;

 private:
  const Mesh& mesh_;
  std::map<std::pair<int64_t, int64_t>, int64_t> numbers_;
};

}  // namespace

Coupled Coupled::solved() const {
  return {a, b, fields, parts, reference::exact_solution(a, b).value()};
}

Coupled Coupled::reordered(const reference::Indices& order) const {
  return {selected(a, order), picked(b, order), picked(fields, order), picked(parts, order),
          solution.empty() ? solution : picked(solution, order)};
}

Coupled Coupled::shuffled() const {
  reference::Indices order = all_below(a.rows);
  Random random;
  for (int64_t k = 1; k < a.rows; ++k) std::swap(order[k], order[random.integer(0, k)]);
  return reordered(order);
}

Coupled Coupled::in_units(double of_equations, double of_unknowns) const {
  const int last = std::ranges::max(fields);
  Coupled other = *this;
  other.a = changed(a, [&](auto i, auto j, double value) {
    return value * (fields[i] == last ? of_equations : 1) * (fields[j] == last ? of_unknowns : 1);
  });
  for (int64_t i = 0; i < a.rows; ++i) {
    if (fields[i] != last) continue;
    other.b[i] *= of_equations;
    if (!solution.empty()) other.solution[i] /= of_unknowns;
  }
  return other;
}

Coupled flow(const Mesh& mesh, const Fluid& fluid) {
  const double stabilization = mesh.elements[0].size() == 4 ? 0.1 / fluid.viscosity : 0;
  const Matrix equal = assembled(mesh, 4, terms_of(fluid, stabilization));
  Coupled system;
  reference::Indices nodes;
  const Matrix t = to_equal_order(mesh, system.fields, nodes);
  const Matrix whole = reference::without_zeros(matmul(reference::transpose(t), matmul(equal, t)));
  const auto is_held = [&](int64_t i) {
    return system.fields[i] < 3 &&
           (faces_at(mesh, nodes[i]) & (fluid.is_enclosed ? 63U : 55U)) != 0;
  };
  system.a = changed(whole, [&](auto i, auto j, double value) {
    return !is_held(i) && !is_held(j) ? value : i == j ? 1.0 : 0.0;
  });
  for (int64_t i = 0; i < whole.rows; ++i) {
    const Point& p = mesh.points[nodes[i]];
    const int kind = system.fields[i];
    system.b.emplace_back(is_held(i) || kind == 3 ? 0 : std::sin(p[(kind + 1) % 3] + kind));
    system.parts.push_back(kind / 3);
  }
  return system;
}

Coupled darcy(int64_t n, double sand, double clay) {
  const int64_t along = (n + 1) * n;
  const int64_t fluxes = along + n * (n - 1);
  std::vector<Triplet> all;
  Coupled system{Matrix(), Vector(fluxes + n * n), std::vector<int>(fluxes)};
  system.fields.resize(fluxes + n * n, 1);
  system.parts.resize(fluxes + n * n);
  for (int64_t cell = 0; cell < n * n; ++cell) {
    const int64_t layer = cell / n * 5 / n;
    const double resistance = 1 / (layer % 2 == 1 ? clay : sand) / std::pow(rough(cell, 0), 0.3);
    const int64_t across = along + cell - cell / n;
    const std::array<std::array<int64_t, 2>, 2> faces{
        {{cell, cell + n}, {cell % n > 0 ? across - 1 : -1, cell % n < n - 1 ? across : -1}}};
    system.parts[fluxes + cell] = 1;
    for (const auto& [in, out] : faces) {
      for (const auto& [face, sign] : {std::pair(in, 1.0), std::pair(out, -1.0)}) {
        if (face < 0) continue;
        all.insert(all.end(), {{face, face, resistance / 3},
                               {face, fluxes + cell, sign},
                               {fluxes + cell, face, sign}});
      }
      if (in < 0 || out < 0) continue;
      all.insert(all.end(), {{in, out, resistance / 6}, {out, in, resistance / 6}});
    }
  }
  std::fill_n(system.b.begin(), n, 1);
  system.a = reference::from_triplets(fluxes + n * n, fluxes + n * n, all);
  return system;
}

Coupled reservoir(const Reservoir& given) {
  const int64_t cells = given.n * given.n;
  const int64_t rows = given.phases * cells;
  Waterflood flood{given};
  Coupled system;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t cell = row / given.phases;
    const auto phase = static_cast<int>(row % given.phases);
    if (cell % given.n < given.n - 1) flood.add_face(cell, phase, 0);
    if (cell + given.n < cells) flood.add_face(cell, phase, 1);
    system.b.emplace_back(flood.add_storage_and_well(cell, phase));
    system.fields.push_back(phase);
  }
  system.a = reference::from_triplets(rows, rows, flood.all);
  system.parts = system.fields;
  return system;
}

EddyCurrents eddy_currents(const Mesh& mesh, Material around, Material inside) {
  Edges edges(mesh);
  std::vector<Triplet> all;
  std::map<int64_t, std::pair<double, int>> loads_and_parts;
  for (const auto& nodes : mesh.elements) {
    double volume = 0;
    const std::array<Point, 4> g = mesh.slopes_in(nodes, volume);
    const Point centre = mixed(0.5, mesh.points[nodes[0]], 0.5, mesh.points[nodes[3]]);
    const Point offset = mixed(1, centre, -0.5, mesh.points.back());
    const bool is_inside = dot(offset, offset) < 0.13 * std::pow(mesh.points.back()[2], 2);
    const Material& material = is_inside ? inside : around;
    const Point magnetization{std::sin(centre[1]), std::cos(centre[2]), std::sin(centre[0])};
    const auto term = [&](int i, int j, int k, int l) {
      return (i == k ? 2 : 1) * dot(g[j], g[l]);
    };
    for (int pairs = 0; pairs < 256; ++pairs) {
      const auto [i, j, k, l] = std::array{pairs / 64, pairs / 16 % 4, pairs / 4 % 4, pairs % 4};
      if (i >= j || k >= l) continue;
      const int64_t row = edges.number(nodes[i], nodes[j]);
      const int64_t column = edges.number(nodes[k], nodes[l]);
      if (row < 0 || column < 0) continue;
      const double curls = 4 * dot(cross(g[i], g[j]), cross(g[k], g[l]));
      const double mass =
          (term(i, j, k, l) - term(i, j, l, k) + term(j, i, l, k) - term(j, i, k, l)) / 20;
      all.push_back(
          {row, column, volume * (material.reluctance * curls + material.conductivity * mass)});
      if (row != column) continue;
      loads_and_parts[row].first += 2 * volume * dot(cross(g[i], g[j]), magnetization);
      loads_and_parts[row].second |= is_inside ? 1 : 0;
    }
  }
  const int64_t count = edges.count();
  EddyCurrents system{
      Coupled{reference::from_triplets(count, count, all), Vector(), std::vector<int>(count)},
      reference::from_triplets(count, mesh.nodes(), edges.gradient), mesh.coordinates()};
  for (const auto& [row, both] : loads_and_parts) {
    system.b.emplace_back(both.first);
    system.parts[row] = both.second;
  }
  return system;
}

double error_by_part(const Vector& x, const Vector& expected, const std::vector<int>& parts) {
  std::map<int, std::pair<double, double>> errors_and_sizes;
  for (std::size_t i = 0; i < x.size(); ++i) {
    auto& [error, size] = errors_and_sizes[parts[i]];
    const double own = std::abs(x[i] - expected[i]);
    error = std::isnan(own) ? infinity : std::max(error, own);
    size = std::max(size, std::abs(expected[i]));
  }
  double worst = 0;
  for (const auto& [part, both] : errors_and_sizes) {
    worst = std::max(worst, both.first / both.second);
  }
  return worst;
}

}  // namespace support
