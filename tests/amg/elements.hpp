#pragma once

// Finite elements on a box of distorted tetrahedra, and other systems that stencils do not show.

#include "amg/systems.hpp"

namespace support {

using Point = std::array<double, 3>;

inline Point mixed(double a, const Point& p, double b, const Point& q) {
  return {a * p[0] + b * q[0], a * p[1] + b * q[1], a * p[2] + b * q[2]};
}
inline double dot(const Point& p, const Point& q) {
  return p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
}
inline Point cross(const Point& p, const Point& q) {
  return {p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]};
}

struct Mesh {
  /// Of so many cubes along each axis, with linear or quadratic elements. The nodes are in the
  /// order of x, and the first `wall` of them lie at x = 0.
  Mesh(std::array<std::int64_t, 3> cubes, int degree);

  std::vector<Point> points;
  std::vector<std::vector<std::int64_t>> elements;  ///< Corners first.
  std::int64_t wall;
  Matrix from_corners;  ///< The interpolation from linear elements.

  std::int64_t nodes() const { return std::ssize(points); }
  cusk::Array<double> coordinates() const;

  /// The gradients of an element's barycentric coordinates. Also writes its volume.
  std::array<Point, 4> slopes_in(const std::vector<std::int64_t>& element, double& volume) const;
};

/// A shape function at one point.
struct Function {
  double value;
  Point slope;
};

/// Sums `term(test, trial, test's kind, trial's kind)` with a rule that is exact for quadratics.
using Term = std::function<double(Function, Function, int, int)>;
Matrix assembled(const Mesh& mesh, int kinds, const Term& term);

/// These are held at the wall by identity rows, whose zeros stay stored.
Matrix conduction(const Mesh& mesh);
Matrix steel(const Mesh& mesh);  ///< In SI units, by node.
Matrix convection(const Mesh& mesh, double diffusivity, double upwinding);

/// These are held nowhere.
Matrix stiffness(const Mesh& mesh);
Matrix mass(const Mesh& mesh);

/// K - k^2 M, with absorption at the wall.
Matrix helmholtz(const Mesh& mesh, double wavenumber);

/// Takes coefficients of the corners' linear functions and the edges' bubbles to nodal values.
Matrix from_hierarchical(const Mesh& mesh);

/// Beams along the mesh's edges. Each node has three displacements and three angles.
Matrix frame(const Mesh& mesh);

/// The interior penalty method on n^2 squares, each with the functions 1, x and y.
Matrix discontinuous(std::int64_t n);

/// The Laplacian of a graph with a few huge hubs and weights over six decades, held at one vertex.
Matrix power_law_graph(std::int64_t vertices);

/// These rows and columns, in this order.
Matrix selected(const Matrix& a, const reference::Indices& unknowns);

/// With `unknowns` at each node, each of which takes only from its own kind.
Matrix for_each_kind(const Matrix& p, std::int64_t unknowns);

}  // namespace support
