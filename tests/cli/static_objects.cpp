// Leaves an array and a solver to be destroyed after main, when CUDA may have shut down.

#include <optional>

#include <cusk/linalg.hpp>

namespace {
// Constructed before CUDA starts, and so destroyed after it has ended.
cusk::Array<double> solution;
std::optional<cusk::linalg::Solver<double>> early_solver;
}  // namespace

int main() try {
  const auto a = cusk::sparse::gallery::poisson5(8);
  static cusk::linalg::Solver<double> late_solver(a);
  static const cusk::sparse::TriangularSolver triangle(a);
  static const cusk::Stream stream;
  early_solver.emplace(a);
  solution = cusk::zeros<double>(64);
  static const auto square = matmul(cusk::eye(64), cusk::eye(64));
  const auto b = triangle.solve(square.sum(0));
  const cusk::StreamScope scope(stream);
  return early_solver->solve(b, solution).converged() && late_solver.solve(b, solution).converged()
             ? 0
             : 1;
} catch (...) {
  return 1;
}
