// Time-harmonic eddy currents in a conducting cube: curl curl E + i omega sigma E = J, with E on
// the edges of a grid. The discrete gradient and the nodes' coordinates tell the solver so. J is
// chosen so that the answer is known.

#include <complex>
#include <iostream>
#include <numbers>

#include <cusk/dense.hpp>
#include <cusk/linalg.hpp>

using namespace cusk;
using Complex = std::complex<double>;
using Matrix = sparse::Csr<double>;

namespace {

Matrix kron(const Matrix& x, const Matrix& y, const Matrix& z) {
  return sparse::kron(x, sparse::kron(y, z));
}

}  // namespace

int main() try {
  constexpr int n = 24;
  constexpr double h = 1.0 / n;
  constexpr double pi = std::numbers::pi;
  constexpr Complex omega_sigma(0, 10);

  // Along one axis: the difference from n + 1 nodes to the n edges between them.
  const Matrix nodes = sparse::eye(n + 1);
  const Matrix edges = sparse::eye(n);
  const Matrix difference = nodes(slice(1, n + 1)) - nodes(slice(n));

  // E is zero along the walls, so only the edges inside are unknowns. G keeps all nodes.
  const Matrix inner = nodes(slice(1, n));
  const Matrix gradient =
      sparse::vstack({kron(difference, inner, inner), kron(inner, difference, inner),
                      kron(inner, inner, difference)});
  const Matrix d = matmul(difference, inner.transpose()) / h;
  const Matrix same = sparse::eye(n - 1);
  const Matrix curl = sparse::bmat<double>({{{}, -kron(same, edges, d), kron(same, d, edges)},
                                            {kron(edges, same, d), {}, -kron(d, same, edges)},
                                            {-kron(edges, d, same), kron(d, edges, same), {}}});
  const std::int64_t unknowns = gradient.shape(0);
  const sparse::Csr<Complex> a = matmul(curl.transpose(), curl).astype<Complex>() +
                                 omega_sigma * sparse::eye<Complex>(unknowns);

  const Array<double> line = linspace(0.0, 1.0, n + 1);
  const auto coordinates = empty<double>({n + 1, n + 1, n + 1, 3});
  coordinates(ellipsis, 0) = line(slice(), newaxis, newaxis);
  coordinates(ellipsis, 1) = line(slice(), newaxis);
  coordinates(ellipsis, 2) = line;

  // E is sin(pi y) sin(pi z) along x, and its curl curl is 2 pi^2 E.
  const Array<double> wave = sin(pi * line(slice(1, n)));
  const auto exact = zeros<double>(unknowns);
  exact(slice(unknowns / 3)).reshape({n, n - 1, n - 1}) = wave(slice(), newaxis) * wave;
  const Array<Complex> current = (2 * pi * pi + omega_sigma) * exact;

  const auto field = zeros<Complex>(unknowns);
  linalg::Solver solver(
      a, {.hints = {{"gradient", gradient}, {"coordinates", coordinates.reshape({-1, 3})}}});
  const linalg::Report report = solver.solve(current, field);
  const double error = max(abs(field - exact)).item();
  std::cout << report << "\nthe field is off by " << error << '\n';
  return report.converged() && error < h * h ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
