// A cube, clamped on one face, sags under its own weight. Rigid-body modes tell multigrid which
// motions cost no energy, and about halve its iterations.

#include <iostream>

#include <cusk/linalg.hpp>

using namespace cusk;

int main() try {
  constexpr int n = 20;
  const auto stiffness = sparse::gallery::elasticity(n);

  // A row for each node, in the order of the unknowns.
  const auto coordinates = empty<double>({n, n, n, 3});
  const Array<double> line = linspace(1.0, n, n);
  coordinates(ellipsis, 0) = line(slice(), newaxis, newaxis);
  coordinates(ellipsis, 1) = line(slice(), newaxis);
  coordinates(ellipsis, 2) = line;
  const Array<double> modes = linalg::rigid_body_modes(coordinates.reshape({-1, 3}));

  const auto load = zeros<double>(stiffness.shape(0));
  load(slice(2, none, 3)) = -1e-3;

  const auto u = zeros<double>(load.shape());
  const linalg::Report plain = linalg::Solver(stiffness).solve(load, u);
  std::cout << "without the modes: " << plain << '\n';

  u.assign(0);
  linalg::Solver solver(stiffness,
                        {.precond_options = {.block_size = 3}, .near_null_space = modes});
  const linalg::Report report = solver.solve(load, u);
  std::cout << "with them: " << report << '\n'
            << solver.hierarchy() << "the free end sags by " << -min(u).item() << '\n';
  return report.converged() && report.iterations < plain.iterations ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
