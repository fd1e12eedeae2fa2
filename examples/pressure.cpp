// The pressure equation of a two-phase flow in a closed box, while a light bubble rises. The matrix
// keeps its pattern, so each step only updates the solver. No wall fixes the pressure's level, and
// the solver finds that null space by itself.

#include <cmath>
#include <iostream>

#include <cusk/linalg.hpp>

using namespace cusk;

int main() try {
  constexpr int n = 128;

  // Differences across the faces between cells.
  const auto along_line = (sparse::eye(n, n, 1) - sparse::eye(n))(slice(n - 1));
  const auto gradient =
      sparse::vstack({kron(along_line, sparse::eye(n)), kron(sparse::eye(n), along_line)});
  const auto divergence = gradient.transpose();
  const auto to_faces = 0.5 * multiply(gradient, gradient);

  const Array<double> line = linspace(0.0, 1.0, n);
  const auto conductances = sparse::eye(gradient.shape(0));
  const sparse::TripleProductPlan assembly(divergence, conductances, gradient);
  const auto a = assembly.compute(divergence, conductances, gradient);
  const auto gravity = zeros<double>(gradient.shape(0));
  gravity(slice(n * (n - 1))) = -9.81 / n;
  const Array<double> b = matmul(divergence, gravity);

  linalg::Solver<double> solver(a);
  const auto pressure = zeros<double>(n * n);
  for (int step = 0; step < 10; ++step) {
    const double height = 0.3 + 0.02 * step;
    const Array<double> distance = hypot(line(slice(), newaxis) - height, line - 0.5);
    const Array<double> density = 500.5 + 499.5 * tanh(60 * (distance - 0.15));
    conductances.data().assign(1 / matmul(to_faces, density.reshape(n * n)));
    assembly.compute(divergence, conductances, gradient, a);

    solver.update(a);
    const linalg::Report report = solver.solve(b, pressure);  // From the last step's pressure.
    std::cout << "step " << step << ": " << report << '\n';
    if (!report.converged()) return 1;
  }
  std::cout << solver.hierarchy();

  // Far from the bubble, the pressure is nearly that of water at rest.
  const double drop = pressure(0).item() - pressure(n * (n - 1)).item();
  std::cout << "from floor to ceiling the pressure drops by " << drop << '\n';
  return std::abs(drop / 9810 - 1) < 0.2 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
