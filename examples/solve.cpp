// Assembles a small system, solves it, and saves the solution.

#include <iostream>

#include <cusk/io.hpp>
#include <cusk/linalg.hpp>

using namespace cusk;

int main() try {
  const auto rows = asarray({0, 0, 1, 1, 1, 2, 2});
  const auto cols = asarray({0, 1, 0, 1, 2, 1, 2});
  const auto values = asarray<double>({2, -1, -1, 2, -1, -1, 2});
  const sparse::Csr<double> a = sparse::Coo<double>({3, 3}, rows, cols, values).to_csr();

  const Array<double> x = zeros<double>(3);
  linalg::Solver<double> solver(a, {.rtol = 1e-10});
  const linalg::Report report = solver.solve(asarray<double>({0, 0, 4}), x);

  std::cout << report << "\nx = " << x << " on " << x.device() << '\n';
  io::mmwrite("x.mtx", x);
  return report.converged() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
