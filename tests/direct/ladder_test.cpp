// The default solver's fallbacks.

#include <cusk/dense.hpp>

#include "direct/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

// On a grid of this edge, a system has 200,000 rows.
constexpr int64_t edge = 448;

// Solves for a known x, and holds the report to the reference's residual.
Report solved(const Csr<double>& a, const linalg::SolverOptions& options = {}) {
  const Matrix host = to_reference(a);
  const System<double> system(host, multiply(host, to_reference(sparse::gallery::rhs(host.rows))));
  const Report report = system.solve(options);
  EXPECT_NEAR(report.relative_residual, system.true_residual(),
              1e-3 * system.true_residual() + 1e-17);
  EXPECT_EQ(report.converged(), system.true_residual() <= 1e-8) << report;
  return report;
}

template <class T>
struct Ladder : testing::Test {};
TYPED_TEST_SUITE(Ladder, Scalars);

TYPED_TEST(Ladder, ASmallSystemIsFactored) {
  using T = TypeParam;
  const System<T> system(rescaled<T>(reference::gallery("convdiff7", 6)));
  const Report report = system.solve();
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.method, Method::direct);
  EXPECT_EQ(report.factored_on, Device::cpu());
  EXPECT_TRUE(contains(report.choice, "small"));
  EXPECT_LE(system.true_residual(), default_rtol<T>);

  system.x.assign(T(0));
  const Report dense = Solver<T>(system.a.to_dense()).solve(system.b, system.x);
  EXPECT_EQ(dense.factored_on, Device::current());
  EXPECT_LE(system.true_residual(), default_rtol<T>);
}

TEST(Ladder, StokesNeedsNoFactorsButCanHaveThem) {
  const auto a = stokes(260);
  ASSERT_GE(a.shape(0), 200'000);
  const Report report = solved(a);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.precond, Precond::schur);
  EXPECT_TRUE(report.attempts.empty()) << report;
  const Report direct = solved(a, {.method = Method::direct});
  EXPECT_TRUE(direct.converged()) << direct;
  EXPECT_EQ(direct.factored_on, home_of_large_factors());
}

TEST(Ladder, HelmholtzEndsAtFactors) {
  const Report report = solved(helmholtz(edge, 0.3));
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.method, Method::direct);
  EXPECT_EQ(report.factored_on, home_of_large_factors());
  ASSERT_FALSE(report.attempts.empty());
  EXPECT_EQ(report.attempts.front().method, Method::cg);
  EXPECT_TRUE(contains(to_string(report), to_string(report.attempts.front())));
}

TEST(Ladder, AMildlyIndefiniteSystemEndsAtMinres) {
  // Pairs of rows, with the eigenvalues -2 and 4 before the coupling.
  const auto pair = line(2, 3, 1, 3);
  const Report report = solved(sparse::kronsum(pair, 0.1 * sparse::gallery::poisson5(317)));
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.method, Method::minres);
  ASSERT_FALSE(report.attempts.empty());
  EXPECT_EQ(report.attempts.back().status, Status::not_positive_definite);
}

TEST(Ladder, AStalledFlowEndsAtIncompleteFactors) {
  // Central differences, where convection far outweighs diffusion along the lines.
  const Report report =
      solved(sparse::kronsum(line(edge, -500, 1, 500), line(edge, -1e-3, 2e-3, -1e-3)));
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.precond, Precond::ilu0) << report;
  EXPECT_FALSE(report.attempts.empty());
}

TEST(Ladder, ANamedMethodIsNeverReplaced) {
  const auto a = helmholtz(20, 0.3);
  const Report report = solved(a, {.method = Method::cg});
  EXPECT_EQ(report.status, Status::not_positive_definite);
  EXPECT_EQ(report.method, Method::cg);
  EXPECT_TRUE(report.attempts.empty());
  EXPECT_EQ(solved(a, {.precond = Precond::jacobi}).precond, Precond::jacobi);
  EXPECT_EQ(solved(sparse::gallery::poisson5(110), {.method = Method::direct}).method,
            Method::direct);
}

TEST(Ladder, FactorsStayWithinTheMemoryLimit) {
  const auto a = stokes(20);
  const Report report = solved(a, {.direct_memory_limit = 1000});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_NE(report.method, Method::direct);
  ASSERT_FALSE(report.attempts.empty());
  EXPECT_TRUE(contains(report.attempts.front().reason, "limit of 1000 bytes"));
  EXPECT_ERROR(OutOfMemoryError, "limit of 1000 bytes",
               Solver(a, {.method = Method::direct, .direct_memory_limit = 1000}));
}

TEST(Ladder, IllConditioningAloneRefusesNothing) {
  constexpr int64_t n = 14;
  Vector hilbert;
  for (int64_t at = 0; at < n * n; ++at) {
    const int64_t row = at / n;
    hilbert.emplace_back(1 / static_cast<double>(1 + row + at % n));
  }
  EXPECT_TRUE(solved(to_device<double>(from_dense(n, hilbert))).converged());
}

TEST(Ladder, ASystemWithoutASolutionEndsWithATrueReport) {
  const System<double> system(to_reference(stokes(12)));
  const Report report = system.solve();
  EXPECT_FALSE(report.converged());
  EXPECT_NEAR(report.relative_residual, system.true_residual(), 1e-6);
  EXPECT_LE(report.relative_residual, 1);
  EXPECT_LT(norm(system.x).item(), 1e6);
}

TEST(Ladder, ASolverRemembersWhatWorked) {
  const System<double> system(to_reference(helmholtz(110, 0.3)));
  Solver solver(system.a);
  EXPECT_FALSE(solver.solve(system.b, system.x).attempts.empty());
  system.a.data() *= 2;
  const Report again = solver.solve(system.b, system.x);
  EXPECT_TRUE(again.attempts.empty()) << again;
  EXPECT_LE(system.true_residual(), 1e-8);
}

TEST(Ladder, MaxiterBoundsAllItsRungs) {
  const Report report = solved(helmholtz(50, 0.3), {.maxiter = 40});
  EXPECT_EQ(report.status, Status::iteration_limit);
  EXPECT_LE(report.iterations, 40);
  EXPECT_TRUE(contains(report.reason, "limit of 40 "));
}

}  // namespace
