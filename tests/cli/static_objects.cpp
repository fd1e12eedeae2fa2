// Leaves arrays, solvers and plans to be destroyed after main, when CUDA may have shut down.

#include <optional>

#include <cusk/fft.hpp>
#include <cusk/linalg.hpp>

namespace {
// Constructed before CUDA starts, and so destroyed after it has ended.
cusk::Array<double> solution;
std::optional<cusk::linalg::Solver<double>> early_solver;
std::optional<cusk::fft::Plan<double>> early_plan;
}  // namespace

int main() try {
  const auto a = cusk::sparse::gallery::poisson5(8);
  static cusk::linalg::Solver<double> late_solver(a);
  static const cusk::sparse::TriangularSolver triangle(a);
  static const cusk::Stream stream;
  early_solver.emplace(a, cusk::linalg::SolverOptions{.method = cusk::linalg::Method::cg});
  solution = cusk::zeros<double>(64);
  static const auto square = matmul(cusk::eye(64), cusk::eye(64));
  const auto b = triangle.solve(square.sum(0));
  if (CUSK_FFTW != 0 || b.device().is_cuda()) {
    static const auto spectrum = cusk::fft::rfft(b, {.n = 32});
    static const cusk::fft::Plan<double> late_plan(32);
    late_plan.inverse(spectrum, solution(cusk::slice(32)));
    early_plan.emplace(48);
    cusk::fft::clear_plan_cache();
    cusk::fft::dct(b);
  }
  const cusk::StreamScope scope(stream);
  return early_solver->solve(b, solution).converged() && late_solver.solve(b, solution).converged()
             ? 0
             : 1;
} catch (...) {
  return 1;
}
