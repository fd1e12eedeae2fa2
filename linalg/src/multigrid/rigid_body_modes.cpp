#include <cusk/internal/space.hpp>
#include <cusk/linalg/rigid_body_modes.hpp>

#include "operator/graph.hpp"

namespace cusk::detail {
namespace {

struct Point {
  double x = 0, y = 0, z = 0;
  friend CUSK_HOST_DEVICE Point operator+(Point a, Point b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
};

struct Nodes {
  Reals coordinates;
  int64_t dimensions;
  CUSK_HOST_DEVICE Point operator()(int64_t node) const {
    const int64_t first = node * dimensions;
    return {coordinates[first], coordinates[first + 1],
            dimensions == 3 ? coordinates[first + 2] : 0};
  }
};

struct WriteModes {
  Nodes nodes;
  Point to_center;
  int64_t unknowns, count;
  double* modes;

  CUSK_HOST_DEVICE void operator()(int64_t node) const {
    const Point p = nodes(node) + to_center;
    const int64_t d = nodes.dimensions;
    const auto at = [&](int64_t axis, int64_t mode) -> double& {
      return modes[(node * unknowns + axis) * count + mode];
    };
    for (int64_t axis = 0; axis < d; ++axis) at(axis, axis) = 1;
    at(0, d) = -p.y;
    at(1, d) = p.x;
    if (d == 2) return;
    at(1, 4) = -p.z;
    at(2, 4) = p.y;
    at(2, 5) = -p.x;
    at(0, 5) = p.z;
    if (unknowns == 6) at(5, 3) = at(3, 4) = at(4, 5) = 1;
  }
};

}  // namespace

Array<double> rigid_body_modes(const UntypedArray& coordinates) {
  return rigid_body_modes(coordinates, {});
}

Array<double> rigid_body_modes(const UntypedArray& coordinates, const Space& space, bool is_shell) {
  const Shape& shape = coordinates.shape;
  if (shape.size() != 2 || (shape[1] != 2 && shape[1] != 3)) {
    throw ShapeError("the coordinates have shape " + to_string(shape) +
                     ", but need a row for each node, and 2 or 3 columns");
  }
  const Device device = coordinates.buffer.device();
  const UntypedArray flat = contiguous(coordinates);
  const Nodes nodes{Reals(flat), shape[1]};
  const Point sum = space.allreduce(sum_on_host(device, shape[0], nodes));
  const double share = -1 / static_cast<double>(space.allreduce(shape[0]));
  const int64_t unknowns = is_shell ? 6 : shape[1];
  auto modes = zeros<double>({shape[0] * unknowns, shape[1] == 2 ? 3 : 6}, device);
  for_each(device, shape[0],
           WriteModes{nodes,
                      {share * sum.x, share * sum.y, share * sum.z},
                      unknowns,
                      modes.shape(1),
                      pointer(modes)});
  return modes;
}

}  // namespace cusk::detail
