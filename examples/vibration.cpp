// The lowest modes of a cube that is clamped on one face: K x = omega^2 M x. By symmetry it bends
// at the same frequency in two directions, and both are found.

#include <cmath>
#include <iostream>
#include <numbers>

#include <cusk/linalg.hpp>

using namespace cusk;

int main() try {
  constexpr int n = 16;
  const auto stiffness = sparse::gallery::elasticity(n);

  // Lumped: a node takes an eighth of each element around it.
  const auto masses = ones<double>({n, n, n, 3});
  masses(-1) *= 0.5;
  for (const int wall : {0, -1}) {
    masses(slice(), wall) *= 0.5;
    masses(slice(), slice(), wall) *= 0.5;
  }

  const auto [squares, shapes, report] = linalg::eigsh(
      stiffness, 6, {.M = sparse::diags(masses.reshape({-1})), .which = linalg::Which::smallest});
  std::cout << report << '\n';
  for (std::int64_t mode = 0; mode < squares.size(); ++mode) {
    const auto corner = shapes(slice(-3, none), mode);
    std::cout << "frequency " << std::sqrt(squares(mode).item()) / (2 * std::numbers::pi)
              << ", a free corner moves along " << corner << '\n';
  }
  const bool bends_both_ways = std::abs(squares(1).item() / squares(0).item() - 1) < 1e-7;
  return report.converged() && bends_both_ways ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
