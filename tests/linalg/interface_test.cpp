#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

TEST(Interface, StartsFromTheGuess) {
  const System<double> system(reference::gallery("poisson5", 30));
  const Report from_zero = system.solve({.method = Method::cg, .rtol = 1e-9});
  const Report further = system.solve({.method = Method::cg, .rtol = 1e-10});
  EXPECT_TRUE(further.converged());
  EXPECT_LT(further.iterations, from_zero.iterations / 3);
  EXPECT_LE(system.true_residual(), 1e-10);
}

TEST(Interface, StopsAtAnAbsoluteTolerance) {
  const System<double> system(reference::gallery("poisson5", 10), Vector(100, 1));
  EXPECT_TRUE(system.solve({.method = Method::cg, .rtol = 0, .atol = 1e-2}).converged());
  EXPECT_LE(system.true_residual(), 1e-3);
  EXPECT_GT(system.true_residual(), 1e-6);
}

TEST(Interface, TakesViewsAndARightHandSideThatIsX) {
  const System<double> system(reference::gallery("poisson5", 12));
  Solver solver(system.a);
  ASSERT_TRUE(solver.solve(system.b, system.x).converged());

  const auto pairs = zeros<double>({system.b.size(), 2});
  pairs(slice(), 0) = system.b;
  EXPECT_TRUE(solver.solve(pairs(slice(), 0), pairs(slice(none, none, -1), 1)).converged());
  EXPECT_EQ(pairs(slice(none, none, -1), 1).to_vector(), system.x.to_vector());

  system.x.assign(system.b);
  EXPECT_TRUE(solver.solve(system.x, system.x).converged());
  EXPECT_LE(system.true_residual(), 1e-8);
}

TEST(Interface, WithoutFactorsTheDefaultSuitsTheMatrix) {
  const auto check = [](const Matrix& a, Method method, Precond precond) {
    const Report report = System<double>(a, reference::multiply(a, Random().vector(a.rows)))
                              .solve({.direct_memory_limit = 0});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_EQ(report.method, method);
    EXPECT_EQ(report.precond, precond);
  };
  check(from_dense(3, {1, -1, 0, -1, 2, -1, 0, -1, 1}), Method::cg, Precond::jacobi);
  check(tridiagonal(20, 1, -2, 1), Method::minres, Precond::jacobi);
  check(tridiagonal(20, 1, 0, 1), Method::minres, Precond::none);
  check(tridiagonal(20, -1, -4, -2), Method::gmres, Precond::jacobi);
}

TEST(Interface, SolvesForEachColumn) {
  const System<double> system(reference::gallery("poisson5", 8));
  Solver solver(system.a);
  const Report single = solver.solve(system.b, system.x);
  const Array<double> b = system.b(slice(), newaxis) * asarray<double>({0, 1, 4});
  const auto x = zeros<double>(b.shape());
  const Report report = solver.solve(b, x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.history, single.history);
  ASSERT_EQ(report.columns.size(), 3U);
  EXPECT_EQ(report.columns[0].iterations, 0);
  EXPECT_EQ(x(slice(), 2).to_vector(), (4 * system.x).to_vector());

  const auto turned = b(slice(), slice(none, none, -1));
  EXPECT_TRUE(solver.solve(b, turned).converged());
  EXPECT_LT(max(abs(turned - x)).item(), 1e-6);
  x(5, 1) = not_a_number;
  const Report spoilt = solver.solve(ones<double>(b.shape()), x);
  EXPECT_EQ(spoilt.status, Status::not_finite);
  EXPECT_TRUE(contains(spoilt.reason, "in column 1, x[5]"));
  EXPECT_TRUE(spoilt.columns.at(2).converged());
  EXPECT_TRUE(solver.solve(zeros<double>({64, 0}), zeros<double>({64, 0})).converged());
}

TEST(Interface, HasTheFunctionsOfSciPy) {
  const auto a = to_device<double>(tridiagonal(4, -1, 4, -1));
  const auto exact = asarray<double>({1, 2, 3, 4});
  const auto b = matmul(a, exact);
  const auto guess = ones<double>(4);
  const std::array solutions{linalg::cg(a, b),
                             linalg::fcg(a.to_csc(), b, guess),
                             linalg::minres(a.to_dense(), 1 * b),
                             linalg::gmres(LinearOperator(a), b, {.restart = 2}),
                             linalg::fgmres(a, b, 2 * guess, {.rtol = 1e-10}),
                             linalg::bicgstab(a, b),
                             linalg::idr(a, b),
                             linalg::lsqr(a, b),
                             linalg::lsmr(a, b)};
  for (std::size_t i = 0; i < solutions.size(); ++i) {
    const auto& [x, report] = solutions[i];
    EXPECT_EQ(report.method, all_methods[i]);
    EXPECT_EQ(report.precond, Precond::none);
    EXPECT_EQ(linalg::parse_method(to_string(report.method)), report.method);
    EXPECT_LT(max(abs(x - exact)).item(), 1e-7) << report;
  }
  EXPECT_EQ(to_reference(guess), Vector(4, 1));
  EXPECT_ERROR(ValueError, "the function is cg", linalg::cg(a, b, {.method = Method::idr}));
}

TEST(Interface, AnOperatorKnowsItsAdjoint) {
  const Matrix host = from_dense(3, {{1, 2}, 3, {0, 4}, 5, {6, -7}, 8});
  const auto a = to_device<Complex>(host);
  for (const auto& given : {LinearOperator(a), LinearOperator(a.to_dense())}) {
    EXPECT_TRUE(same_matrix(entries_of(given), host));
    EXPECT_TRUE(same_matrix(entries_of(given.adjoint()), to_reference(a.adjoint())));
    EXPECT_EQ(to_reference(given.rmatvec(asarray<Complex>({0, 1}))), (Vector{5, {6, 7}, 8}));
  }
}

TEST(Interface, OneAsymmetricEntryOfALargeMatrixIsFound) {
  const Matrix symmetric = rescaled<Complex>(reference::gallery("poisson5", 130));
  const auto method_with = [&](Complex change, std::size_t from_end) {
    Matrix a = symmetric;
    a.data[a.data.size() - from_end] *= change;
    return System<Complex>(a).solve({.maxiter = 0}).method;
  };
  EXPECT_EQ(method_with(1 + 1e-15, 2), Method::cg);
  EXPECT_EQ(method_with(1 + 1e-9, 2), Method::cg);
  EXPECT_EQ(method_with(1 + 1e-6, 2), Method::gmres);
  EXPECT_EQ(method_with(0, 2), Method::gmres);
  EXPECT_EQ(method_with({1, 1e-6}, 1), Method::gmres);
  for (const Triplet unpaired : {Triplet{16'000, 15'000, 1}, Triplet{15'000, 16'000, 1}}) {
    const Matrix a =
        reference::add(symmetric, reference::from_triplets(16'900, 16'900, {unpaired}));
    EXPECT_EQ(System<Complex>(a).solve({.maxiter = 0}).method, Method::gmres);
  }
}

}  // namespace
