// Penalty rows and identity rows.

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
class Boundary : public testing::Test {};
TYPED_TEST_SUITE(Boundary, Scalars, );

template <class T>
void expect_interior(double penalty, double value, const linalg::SolverOptions& options) {
  Matrix a = tridiagonal(41);
  a.data.front() += penalty;
  a.data.back() += penalty;
  Vector b(41);
  b.front() = b.back() = value * a.data.front();
  // With a value of zero at the other end, and a load, the solution is a parabola.
  for (const bool is_loaded : {false, true}) {
    Vector expected(41, value);
    for (int i = 1; is_loaded && i <= 40; ++i) {
      b[i] = i < 40 ? 2 : 0;
      expected[i] = value * (40 - i) / 40 + i * (40 - i);
    }
    const System<T> system(a, b);
    const Report report = system.solve(options);
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LE(reference::relative_error(to_reference(system.x), expected),
              50 * default_rtol<T> + 100 / penalty)
        << report;
  }
}

TYPED_TEST(Boundary, PenaltyRowsDoNotSwampTheTolerance) {
  for (const double penalty : {1e30, 1e15, 1e6}) {
    SCOPED_TRACE(penalty);
    for (const Method method : all_methods) {
      if (!is_least_squares(method)) {
        expect_interior<TypeParam>(penalty, 300, {.method = method, .restart = 41});
      }
    }
    for (const Precond precond : all_preconds) {
      expect_interior<TypeParam>(penalty, 300, {.precond = precond});
    }
  }
}

TEST(Boundary, PenaltyRowsWrittenIntoADenseMatrixNeedNoUpdate) {
  for (const Method method : {Method::cg, Method::gmres, Method::lsqr}) {
    for (const Precond precond : {Precond::none, Precond::jacobi}) {
      const Array<double> a = to_device<double>(tridiagonal(41)).to_dense();
      Solver<double> solver(a, {.method = method, .precond = precond, .restart = 41});
      for (const int fixed : {40, 20}) {
        const auto b = zeros<double>(41);
        const auto x = zeros<double>(41);
        a.assign(to_device<double>(tridiagonal(41)).to_dense());
        for (const int i : {0, fixed}) {
          a(i, i).assign(1e30);
          b(i).assign(3e32);
        }
        const Report report = solver.solve(b, x);
        EXPECT_TRUE(report.converged()) << report;
        EXPECT_NEAR(x(10).item(), 300, 1e-3) << report;
      }
    }
  }
}

TEST(Boundary, APenaltySolveThatStopsEarlySaysSo) {
  Matrix a = tridiagonal(41);
  a.data.front() = 1e30;
  Vector b(41);
  b.front() = 3e32;
  const System<double> system(a, b);
  const Report report = system.solve({.maxiter = 3});
  EXPECT_EQ(report.status, Status::iteration_limit);
  EXPECT_LT(report.relative_residual, 1e-15);
  EXPECT_TRUE(contains(report.reason, "beside the penalty rows it is 0.25"));

  // Nothing is left for the other rows, and a relative tolerance then allows nothing.
  system.b(1) = -256;
  system.b(0) = 256e30;
  system.x.assign(1);
  EXPECT_TRUE(system.solve({.method = Method::cg}).converged());
  EXPECT_EQ(system.x(20).item(), 0);
}

// Its ends are held at 300, and `coupling` times a Laplacian is added to `mass`.
System<double> held_rod(double mass, double coupling) {
  Matrix a = tridiagonal(41, -coupling, mass + 2 * coupling, -coupling);
  a.data.front() = a.data.back() = 1e30;
  Vector b(41, 300 * mass);
  b.front() = b.back() = 3e32;
  return {a, b};
}

TEST(Boundary, PenaltyRowsAreFoundBesideDominantRows) {
  for (const double coupling : {1e-5, 0.0}) {
    const System<double> system = held_rod(1, coupling);
    system.x(slice(0, none, 40)) = 300;
    EXPECT_TRUE(system.solve({.precond = Precond::none}).converged());
    EXPECT_NEAR(system.x(20).item(), 300, 1e-5);
  }
}

TEST(Boundary, PenaltyRowsHoldForLeastSquaresAFunctionAndAForgottenUpdate) {
  const System<double> system = held_rod(0, 1);
  const auto check = [&](Solver<double> solver) {
    system.x.assign(0);
    system.x(slice(0, none, 40)) = 300;
    const Report report = solver.solve(system.b, system.x);
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_NEAR(system.x(20).item(), 300, 1e-3) << report;
  };
  check(Solver(system.a, {.method = Method::lsqr}));
  check(Solver(system.a, {.method = Method::lsmr, .precond = Precond::jacobi}));
  const LinearOperator<double> function({41, 41},
                                        [&](const auto& x) { return matmul(system.a, x); });
  check(Solver(function,
               {.method = Method::cg, .M = linalg::Preconditioner(system.a, Precond::jacobi)}));

  const auto sparse_a = to_device<double>(tridiagonal(41));
  const auto dense_a = sparse_a.to_dense();
  Solver of_sparse(sparse_a);
  Solver of_dense(dense_a);
  sparse_a.data().assign(system.a.data());
  dense_a.assign(system.a.to_dense());
  check(std::move(of_sparse));
  check(std::move(of_dense));
}

// A five-point Laplacian with mesh width 1 / n, whose edge has penalties, or else rows of the
// identity.
Matrix square_with_edge(int64_t n, double penalty) {
  std::vector<Triplet> triplets;
  for (const auto& [i, j, value] : reference::triplets_of(reference::gallery("poisson5", n))) {
    const bool is_edge = i < n || i >= n * n - n || i % n == 0 || i % n == n - 1;
    if (!is_edge || penalty > 0) triplets.push_back({i, j, value * static_cast<double>(n * n)});
    if (is_edge && i == j) triplets.push_back({i, i, std::max(penalty, 1.0)});
  }
  return reference::from_triplets(n * n, n * n, triplets);
}

TEST(Boundary, IdentityRowsAndModeratePenaltiesDoNotStallGmres) {
  for (const double penalty : {0.0, 1e9, 1e11, 1e13}) {
    for (const Precond precond : {Precond::jacobi, Precond::sgs, Precond::ilu0}) {
      const Matrix a = square_with_edge(40, penalty);
      const System<double> system(
          a, penalty > 0 ? reference::multiply(a, Random().vector(1600)) : Vector(1600, 1));
      EXPECT_LE(system.solve({.method = Method::gmres, .precond = precond, .maxiter = 1})
                    .relative_residual,
                1);
      EXPECT_LE(system.true_residual(), 1);
      const Report report = system.solve({.method = Method::gmres, .precond = precond});
      EXPECT_TRUE(report.converged()) << penalty << ": " << report;
    }
  }
}

}  // namespace
