// Newton's method for Bratu's problem, -div(grad u) = 6 exp(u) on the unit square with u = 0 around
// it. The Jacobian is a function. Its preconditioner comes from the Laplacian alone, made once.

#include <algorithm>
#include <iostream>

#include <cusk/linalg.hpp>

using namespace cusk;

int main() try {
  const int n = 63;
  const double h = 1.0 / (n + 1);
  const auto line = sparse::diags<double>({-1, 2, -1}, {-1, 0, 1}, {n, n});
  const sparse::Csr<double> laplacian = kronsum(line, line);

  const Array<double> u = zeros<double>(n * n);
  const Array<double> source = empty<double>(n * n);
  const auto times_jacobian = [&](const Array<const double>& v, const Array<double>& product) {
    matmul(laplacian, v, product);
    product -= source * v;
  };
  // It reads `source` in place, so one recording serves every Newton step.
  const linalg::LinearOperator<double> jacobian(laplacian.shape(), times_jacobian,
                                                {.recordable = true});
  const linalg::Preconditioner m(laplacian, linalg::Precond::ic0);
  linalg::Solver solver(jacobian, {.method = linalg::Method::cg, .M = m});

  for (int newton = 0; newton < 20; ++newton) {
    source.assign(6 * h * h * exp(u));
    const Array<double> residual = source - matmul(laplacian, u);
    const double size = (norm(residual) / norm(source)).item();
    if (size < 1e-10) {
      const double peak = max(u).item();
      std::cout << "the peak of u is " << peak << '\n';
      return std::abs(peak - 0.797) < 1e-3 ? 0 : 1;
    }
    // Early steps need little accuracy.
    const Array<double> step = zeros<double>(n * n);
    const linalg::Report report = solver.solve(residual, step, {.rtol = std::min(0.1, size)});
    std::cout << report << '\n';
    if (!report.converged()) return 1;
    u += step;
  }
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
