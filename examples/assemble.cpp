// Solves -div((1 + u) grad u) = 1 on the unit square with linear triangles, for u = x on the left
// and right edges. Each Picard step assembles the matrix again, on the device.

#include <iostream>
#include <vector>

#include <cusk/dense.hpp>
#include <cusk/linalg.hpp>

using namespace cusk;

namespace {

struct Mesh {
  Array<double> x, y;
  Array<int> triangles;  // A row of three nodes for each.
  Array<int> edge_nodes;
};

Mesh unit_square(int n) {
  std::vector<int> triangles;
  std::vector<int> edge_nodes;
  for (int row = 0; row < n; ++row) {
    edge_nodes.insert(edge_nodes.end(), {row * n, row * n + n - 1});
    for (int i = row * n; row + 1 < n && i < row * n + n - 1; ++i) {
      triangles.insert(triangles.end(), {i, i + 1, i + n + 1, i, i + n + 1, i + n});
    }
  }
  const auto [x, y] = meshgrid(linspace(0, 1, n), linspace(0, 1, n));
  return {x.reshape(-1), y.reshape(-1), asarray(triangles).reshape({-1, 3}), asarray(edge_nodes)};
}

Array<double> outer_products(const Array<double>& rows) {
  return rows(ellipsis, newaxis) * rows(slice(), newaxis);
}

}  // namespace

int main() try {
  const Mesh mesh = unit_square(65);
  const std::int64_t nodes = mesh.x.size();

  // The side opposite each corner is normal to its basis function's gradient.
  const Array<int> next = roll(mesh.triangles, -1, 1);
  const Array<int> previous = roll(mesh.triangles, 1, 1);
  const Array<double> dx = mesh.x(previous) - mesh.x(next);
  const Array<double> dy = mesh.y(previous) - mesh.y(next);
  const Array<double> area = sum(mesh.y(mesh.triangles) * dx, {.axis = 1, .keepdims = true}) / 2;
  const Array<double> laplacian =
      (outer_products(dx) + outer_products(dy)) / (4 * area(ellipsis, newaxis));
  const Array<double> loads = area * ones<double>(3) / 3;

  // All sorting happens here, once.
  const auto matrices = sparse::MatrixAssembly<>::from_elements(nodes, mesh.triangles);
  const sparse::VectorAssembly vectors(nodes, mesh.triangles);
  const sparse::Csr<double> a = matrices.zeros<double>();
  const sparse::Dirichlet fixed(a, mesh.edge_nodes);
  const Array<double> edge_values = mesh.x(mesh.edge_nodes);

  const Array<double> u = zeros<double>(nodes);
  const Array<double> b = empty<double>(nodes);
  const auto assemble = [&] {
    const Array<double> conductivity = 1 + mean(u(mesh.triangles), 1);
    matrices.assemble(conductivity(ellipsis, newaxis, newaxis) * laplacian, a);
    vectors.assemble(loads, b);
    fixed.eliminate(a);
    fixed.impose(edge_values, b);
  };

  assemble();
  linalg::Solver<double> solver(a);
  for (int step = 1; step <= 20; ++step) {
    const linalg::Report report = solver.solve(b, u);
    std::cout << "step " << step << ": " << report << '\n';
    if (!report.converged()) return 1;
    if (report.iterations == 0) break;
    assemble();
    solver.update(a);
  }

  const double error = max(abs(u + 1 - sqrt(1 + mesh.x * (4 - mesh.x)))).item();
  std::cout << "the error is " << error << '\n';
  return error < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
