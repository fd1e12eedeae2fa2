#include <numbers>

#include <cusk/linalg.hpp>

#include "release/values.hpp"

namespace {

using namespace cusk;
using linalg::Method;
using linalg::Precond;
using release::holds;

TEST(Linalg, ASolverInATimeLoop) {
  const sparse::Csr<double> a = sparse::gallery::poisson5(20);
  const Array<double> b = matmul(a, ones(400));
  const Array<double> x = zeros(400);
  linalg::Solver<double> solver(
      a, {.method = Method::cg,
          .precond = Precond::amg,
          .rtol = 1e-10,
          .atol = 0,
          .maxiter = 100,
          .callback = [](const linalg::Progress&) { return true; },
          .precond_options = {.smoother = linalg::Smoother::l1_jacobi, .coarsest_rows = 50}});
  linalg::Report report = solver.solve(b, x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(report.relative_residual, 1e-10);
  EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
  EXPECT_EQ(solver.hierarchy().levels.at(0).rows, 400);
  EXPECT_TRUE(allclose(x, 1));

  a *= 2.0;
  solver.update(a, {.keep_preconditioner = true});
  report = solver.solve(b, x, {.maxiter = 1});
  EXPECT_EQ(report.status, linalg::Status::iteration_limit);
  EXPECT_EQ(to_string(report.status), "iteration_limit");
  EXPECT_FALSE(report.reason.empty());
}

TEST(Linalg, EveryMethodAndPreconditionerByName) {
  const sparse::Csr<double> a = sparse::gallery::poisson5(4);
  const auto solves = [&](const char* option, const char* name) {
    linalg::SolverOptions options;
    linalg::set_option(options, option, name);
    return linalg::Solver(a, options).solve(ones(16), zeros(16));
  };
  for (const char* name : {"cg", "cg-single-reduction", "fcg", "minres", "gmres", "fgmres",
                           "bicgstab", "idr", "lsqr", "lsmr", "direct"}) {
    const linalg::Report report = solves("method", name);
    EXPECT_TRUE(report.converged() && report.method == linalg::parse_method(name)) << report;
  }
  for (const char* name :
       {"none", "jacobi", "block-jacobi", "chebyshev", "sgs", "ilu0", "ic0", "fsai", "amg"}) {
    const linalg::Report report = solves("precond", name);
    EXPECT_TRUE(report.converged() && report.precond == linalg::parse_precond(name)) << report;
  }
}

TEST(Linalg, OperatorsAndNullSpaces) {
  const linalg::LinearOperator<double> twice(
      {2, 2}, [](const Array<const double>& x, Array<double>& y) { y.assign(2 * x); });
  const linalg::Preconditioner jacobi(sparse::eye(2), Precond::jacobi);
  const auto [x, report] = linalg::gmres(twice, ones(2), {.restart = 5, .M = jacobi});
  EXPECT_TRUE(holds(x, {0.5, 0.5}));
  EXPECT_EQ(report.precond, Precond::user);

  const auto neumann = asarray<double>({{1, -1}, {-1, 1}});
  const linalg::SolverOptions singular{.null_space = linalg::NullSpace::constant()};
  EXPECT_TRUE(holds(linalg::cg(neumann, asarray<double>({2, -2}), singular).x, {1, -1}));
  EXPECT_EQ(linalg::rigid_body_modes(eye(3)).shape(), Shape(9, 6));
}

TEST(Linalg, Factorizations) {
  const auto a = asarray<double>({{4, 2}, {2, 10}});
  const auto b = asarray<double>({8, 22});
  EXPECT_TRUE(holds(linalg::solve(a, b), {1, 2}));
  EXPECT_TRUE(holds(linalg::lu_factor(a).solve(b, linalg::Trans::transpose), {1, 2}));
  EXPECT_TRUE(holds(linalg::cho_solve(linalg::cho_factor(a), b), {1, 2}));
  EXPECT_TRUE(holds(linalg::qr(a, {.mode = linalg::QrMode::reduced}).solve(b), {1, 2}));
  EXPECT_TRUE(holds(linalg::svd(a, {.full_matrices = false}).solve(b), {1, 2}));
  EXPECT_TRUE(holds(linalg::lstsq(a, b).x, {1, 2}));
  EXPECT_TRUE(holds(36 * linalg::inv(a), {10, -2, -2, 4}));
  EXPECT_TRUE(holds(linalg::det(a), {36}));
  EXPECT_TRUE(holds(linalg::cholesky(a, {.upper = true}), {2, 1, 0, 3}));
  EXPECT_TRUE(holds(linalg::solve_triangular(a, b, {.lower = true}), {2, 1.8}));
  EXPECT_TRUE(holds(linalg::matrix_norm(a, "nuc"), {14}));
  EXPECT_TRUE(holds(linalg::expm(asarray<double>({{0, 3}, {0, 0}})), {1, 3, 0, 1}));
  EXPECT_THROW(linalg::solve(ones({2, 2}), b), linalg::LinAlgError);

  const auto matrix = sparse::Csr<double>::from_dense(a);
  EXPECT_TRUE(holds(linalg::spsolve(matrix, b), {1, 2}));
  linalg::SparseLu<double> factors = linalg::splu(matrix, {.memory_limit = 1 << 20});
  factors.update(2.0 * matrix);
  EXPECT_TRUE(holds(factors.solve(b), {0.5, 1}));
  EXPECT_TRUE(factors.factored_on().is_cpu() || factors.factored_on() == a.device());
}

TEST(Linalg, Eigenvalues) {
  EXPECT_TRUE(holds(linalg::eigh(asarray<double>({{2, 1}, {1, 2}})).eigenvalues, {1, 3}));
  EXPECT_TRUE(holds(sort(imag(linalg::eigvals(asarray<double>({{0, 1}, {-1, 0}})))), {-1, 1}));

  const sparse::Csr<double> a = sparse::diags(arange(1.0, 41.0));
  const auto lowest = linalg::eigsh(a, 2, {.which = linalg::Which::smallest, .tol = 1e-10});
  EXPECT_TRUE(lowest.report.converged()) << lowest.report;
  EXPECT_TRUE(holds(lowest.eigenvalues, {1, 2}, 1e-8));
  EXPECT_EQ(lowest.eigenvectors.shape(), Shape(40, 2));
  EXPECT_TRUE(holds(linalg::eigs(a, 1, {.sigma = 7.2}).eigenvalues, {7}, 1e-6));
  EXPECT_TRUE(holds(linalg::lobpcg(a, ones({40, 1}), {.largest = true}).eigenvalues, {40}, 1e-6));
  EXPECT_TRUE(holds(linalg::svds(a, 2).s, {40, 39}, 1e-6));
  EXPECT_DOUBLE_EQ(linalg::onenormest(a), 40);
  EXPECT_TRUE(holds(linalg::expm_multiply(sparse::eye(1), ones(1), 1.0), {std::numbers::e}));
}

}  // namespace
