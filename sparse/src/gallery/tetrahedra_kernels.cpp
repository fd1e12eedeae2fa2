// Each cube of the grid is cut into six tetrahedra, one for each order of walking its three axes.

#include "gallery/builders.hpp"
#include "gallery/by_rows.hpp"

namespace cusk::detail {
namespace {

constexpr int64_t shuffled_run = 4096;

struct Vector3 {
  double x;
  double y;
  double z;
};

CUSK_HOST_DEVICE Vector3 operator-(Vector3 a, Vector3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
CUSK_HOST_DEVICE double dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
CUSK_HOST_DEVICE Vector3 cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// A positive double's bits sort as it does.
struct WriteShuffleKey {
  int64_t first;
  uint64_t* keys;
  int64_t* unknowns;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t run = (first + i) / shuffled_run;
    const double key = static_cast<double>(run) + unit_hash(first + i);
    memcpy(keys + i, &key, sizeof key);
    unknowns[i] = i;
  }
};

struct InvertPermutation {
  const int64_t* permutation;
  int64_t* inverse;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { inverse[permutation[i]] = i; }
};

struct TetrahedraRows {
  Box free_nodes;
  int64_t window;  // Where the two permutations start, and what their values count from.
  const int64_t* unknown_of_node;
  const int64_t* node_of_unknown;

  CUSK_HOST_DEVICE Vector3 position(GridPoint free_node) const {
    const GridPoint p = free_node + GridPoint{1, 1, 1};
    const int64_t seed = 3 * Box{free_nodes.n + 2, free_nodes.n + 2}.number(p);
    return {static_cast<double>(p.i) + 0.3 * (unit_hash(seed) - 0.5),
            static_cast<double>(p.j) + 0.3 * (unit_hash(seed + 1) - 0.5),
            static_cast<double>(p.k) + 0.3 * (unit_hash(seed + 2) - 0.5)};
  }

  CUSK_HOST_DEVICE static GridPoint step(int axis) {
    return {axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0};
  }

  // Adds the tetrahedron along `path` that has `here` as its vertex `own`.
  CUSK_HOST_DEVICE void add_element(GridPoint here, const GridPoint (&path)[4], int own,
                                    double* couplings, bool* coupled) const {
    Vector3 vertices[4];
    for (int v = 0; v < 4; ++v) vertices[v] = position(here + path[v] - path[own]);
    const Vector3 edges[3] = {vertices[1] - vertices[0], vertices[2] - vertices[0],
                              vertices[3] - vertices[0]};
    Vector3 normals[4] = {
        {}, cross(edges[1], edges[2]), cross(edges[2], edges[0]), cross(edges[0], edges[1])};
    normals[0] = normals[0] - normals[1] - normals[2] - normals[3];
    const double scale = 6 * std::fabs(dot(edges[0], normals[1]));
    for (int v = 0; v < 4; ++v) {
      const int s = neighbour_number(path[v] - path[own]);
      couplings[s] += dot(normals[own], normals[v]) / scale;
      coupled[s] = true;
    }
  }

  template <class Emit>
  CUSK_HOST_DEVICE void operator()(int64_t row, Emit& emit) const {
    const GridPoint here = free_nodes.point(window + node_of_unknown[row - window]);
    double couplings[neighbourhood] = {};
    bool coupled[neighbourhood] = {};
    for (int order = 0; order < 6; ++order) {
      const int first = order / 2;
      const int second = (first + 1 + order % 2) % 3;
      const GridPoint path[4] = {{0, 0, 0}, step(first), step(first) + step(second), {1, 1, 1}};
      for (int own = 0; own < 4; ++own) add_element(here, path, own, couplings, coupled);
    }

    // The shuffle leaves the neighbours' columns in no order, so each is inserted into its place.
    int64_t columns[neighbourhood];
    double values[neighbourhood];
    int count = 0;
    for (int s = 0; s < neighbourhood; ++s) {
      const GridPoint there = here + neighbour_offset(s);
      if (!coupled[s] || !free_nodes.contains(there)) continue;
      const int64_t column = window + unknown_of_node[free_nodes.number(there) - window];
      int place = count++;
      for (; place > 0 && columns[place - 1] > column; --place) {
        columns[place] = columns[place - 1];
        values[place] = values[place - 1];
      }
      columns[place] = column;
      values[place] = couplings[s];
    }
    for (int k = 0; k < count; ++k) emit(columns[k], values[k]);
  }
};

}  // namespace

csr::Matrix build_tetrahedra(int64_t n, const GalleryShare& share) {
  const Device device = share.device;
  const int64_t rows = n * n * n;
  // The shuffle stays within runs, so those of the own rows and of their neighbours are enough.
  const auto [first, count] = share.part_of(rows);
  const int64_t reach = divide_up(n * n + n + 1, shuffled_run);
  const int64_t window = greater<int64_t>(first / shuffled_run - reach, 0) * shuffled_run;
  const int64_t nodes =
      lesser(rows, (divide_up(first + count, shuffled_run) + reach) * shuffled_run) - window;

  auto keys = empty<uint64_t>(nodes, device);
  auto unknown_of_node = empty<int64_t>(nodes, device);
  for_each(device, nodes, WriteShuffleKey{window, pointer(keys), pointer(unknown_of_node)});
  sort_by_key(keys, unknown_of_node, 64);
  const auto node_of_unknown = empty<int64_t>(nodes, device);
  for_each(device, nodes, InvertPermutation{pointer(unknown_of_node), pointer(node_of_unknown)});
  return build_by_rows(
      rows, TetrahedraRows{{n, n}, window, pointer(unknown_of_node), pointer(node_of_unknown)},
      share);
}

}  // namespace cusk::detail
