// Stokes flow in a closed square, on a staggered grid. The solver finds the pressures, and that
// their constant is free. A force is chosen so that the answer is known.

#include <cmath>
#include <iostream>
#include <numbers>

#include <cusk/dense.hpp>
#include <cusk/linalg.hpp>

using namespace cusk;
using Matrix = sparse::Csr<double>;

int main() try {
  constexpr int n = 128;
  constexpr double h = 1.0 / n;
  constexpr double pi = std::numbers::pi;

  // Along one axis: the difference from n cells to the n - 1 faces between them.
  const Matrix cells = sparse::eye(n);
  const Matrix faces = sparse::eye(n - 1);
  const Matrix difference = (cells(slice(1, n)) - cells(slice(n - 1))) / h;

  // A velocity lies on faces along its own axis, and on cells across it, half a cell from a wall.
  const Array<double> walls = zeros<double>(n);
  walls(slice(0, n, n - 1)) = 2 / (h * h);
  const Matrix along = matmul(difference, difference.transpose());
  const Matrix across = matmul(difference.transpose(), difference) + sparse::diags(walls);
  const Matrix for_u = kron(along, cells) + kron(faces, across);
  const Matrix for_v = kron(across, faces) + kron(cells, along);
  const Matrix dx = kron(difference, cells);
  const Matrix dy = kron(cells, difference);
  const Matrix a = sparse::bmat<double>(
      {{for_u, {}, dx}, {{}, for_v, dy}, {dx.transpose(), dy.transpose(), {}}});

  // The stream function is s(x) s(y), with s = sin^2(pi t). The pressure is cos(pi x) cos(pi y).
  const Array<double> t_face = linspace(h, 1 - h, n - 1)(slice(), newaxis);
  const Array<double> t_cell = linspace(h / 2, 1 - h / 2, n);
  const Array<double> u = square(sin(pi * t_face)) * pi * sin(2 * pi * t_cell);
  const Array<double> p = cos(pi * t_cell(slice(), newaxis)) * cos(pi * t_cell);
  const Array<double> viscous =
      4 * pi * pi * u - 2 * pi * pi * pi * cos(2 * pi * t_face) * sin(2 * pi * t_cell);
  const Array<double> push = -pi * sin(pi * t_face) * cos(pi * t_cell);
  const Array<double> force_x = viscous + push;
  const Array<double> force_y = (push - viscous).eval().transpose();
  const Array<double> b =
      concatenate({force_x.reshape(-1), force_y.reshape(-1), zeros<double>(n * n)});

  const Array<double> x = zeros<double>(b.size());
  const linalg::Report report = linalg::Solver(a).solve(b, x);
  const double velocity_error = max(abs(x(slice(u.size())) - u.reshape(-1))).item();
  const double pressure_error = max(abs(x(slice(-p.size(), none)) - p.reshape(-1))).item();
  std::cout << report << "\nthe velocity is off by " << velocity_error << ", and the pressure by "
            << pressure_error << '\n';
  const bool is_second_order = velocity_error < 20 * h * h && pressure_error < 20 * h * h;
  return report.converged() && is_second_order ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
