#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
void expect_failure(const System<T>& system, const linalg::SolverOptions& options, Status status,
                    std::string_view cause) {
  const Report report = system.solve(options);
  EXPECT_EQ(report.status, status) << report;
  EXPECT_TRUE(contains(to_string(report), cause));
  EXPECT_NEAR(report.relative_residual, system.true_residual(), 1e-4 * system.true_residual());
}

TEST(Failure, TheRecurrenceIsNotTrusted) {
  Vector b(1000);
  for (int i = 0; i < 1000; ++i) b[i] = std::sin(0.01 * (i + 1));
  const System<float> system(tridiagonal(1000), b);
  expect_failure(system, {.rtol = 1e-6}, Status::stagnated, "rounding");
  // The exact solution, rounded to float, leaves 7.3e-4.
  EXPECT_GT(system.true_residual(), 1e-4);
  EXPECT_LT(system.true_residual(), 2e-3);
  for (const Method method : {Method::minres, Method::gmres, Method::bicgstab, Method::idr}) {
    system.x.assign(0);
    const Report report = system.solve({.method = method, .rtol = 1e-6, .maxiter = 3000});
    EXPECT_FALSE(report.converged());
    EXPECT_NEAR(report.relative_residual / system.true_residual(), 1, 1e-4);
  }
}

TEST(Failure, AnImpossibleToleranceEndsSoon) {
  for (const Method method : all_methods) {
    const System<double> system(reference::gallery("poisson5", 14));
    const Report report = system.solve({.method = method, .rtol = 0});
    EXPECT_EQ(report.status, Status::stagnated) << report;
    EXPECT_LT(report.iterations, 1500);
    EXPECT_LT(system.true_residual(), 1e-14);
  }
}

TEST(Failure, TheIterationLimitIsExact) {
  for (const std::int64_t limit : {0, 1, 7}) {
    for (const Method method : all_methods) {
      const System<double> system(tridiagonal(200), Vector(200, 1));
      EXPECT_EQ(system.solve({.method = method, .maxiter = limit}).iterations, limit);
      // CG's own iterate has a residual far above the guess's.
      EXPECT_EQ(system.true_residual() < 1, limit > 0) << method;
      expect_failure(system, {.method = method, .maxiter = limit}, Status::iteration_limit,
                     "maxiter");
    }
  }
  const System<double> system(tridiagonal(200), Vector(200, 1));
  const Report report =
      system.solve({.method = Method::gmres, .rtol = 1e-10, .maxiter = 7, .restart = 5});
  EXPECT_EQ(report.status, Status::iteration_limit);
  EXPECT_EQ(report.iterations, 7);
  EXPECT_NEAR(report.relative_residual, 0.969535971483, 1e-11);
}

TEST(Failure, BicgstabBreaksDownWhereGmresDoesNot) {
  const System<double> system(from_dense(2, {0, 2, -2, 0}), {4, 6});
  expect_failure(system, {.method = Method::bicgstab}, Status::breakdown, "after 0 iterations");
  EXPECT_EQ(to_reference(system.x), Vector(2, 0));
  expect_failure(system, {.method = Method::gmres, .restart = 1}, Status::stagnated,
                 "raise restart");
  EXPECT_TRUE(system.solve({.method = Method::gmres}).converged());
  EXPECT_LE(reference::relative_error(to_reference(system.x), {-3, 2}), 1e-15);
}

TEST(Failure, ABadPreconditionerIsNamed) {
  const System<double> system(tridiagonal(30));
  for (const Method method : all_methods) {
    const Report poisoned = system.solve({.method = method, .M = sparse::eye(30) * not_a_number});
    EXPECT_EQ(poisoned.status, Status::not_finite) << poisoned;
    EXPECT_FALSE(system.solve({.method = method, .M = sparse::eye(30) * 0}).converged());
    EXPECT_EQ(to_reference(system.x), Vector(30, 0));
  }
  for (const Method method : {Method::cg, Method::minres}) {
    expect_failure(system, {.method = method, .M = -sparse::eye(30)}, Status::not_positive_definite,
                   "the preconditioner is not");
  }
}

template <class T>
class Failures : public testing::Test {};
TYPED_TEST_SUITE(Failures, Scalars, );

TYPED_TEST(Failures, AMatrixThatIsNotPositiveDefiniteIsNamed) {
  const auto check = [](const Matrix& a, const Vector& b, Precond precond, std::string_view cause) {
    const System<TypeParam> system(a, b);
    expect_failure(system, {.method = Method::cg, .precond = precond},
                   Status::not_positive_definite, cause);
    EXPECT_LE(system.true_residual(), 1);
  };
  check(tridiagonal(50, -1, 1, -1), Vector(50, 1), Precond::automatic, "negative eigenvalue");
  check(from_dense(2, {1, 0, 0, -1}), {1, 2}, Precond::jacobi, "A[1, 1] is not positive");
  check(from_dense(2, {1, -1, -1, 1}), {1, 1}, Precond::none, "singular");
  check(from_dense(2, {0, 0, 0, 0}), {1, 1}, Precond::automatic, "A[0, 0] is not positive");
  check(from_dense(2, {0, 2, -2, 0}), {4, 6}, Precond::automatic, "A[0, 1] is not");
}

// The terms of A x are so much larger than b that a residual in working precision is only noise.
TYPED_TEST(Failures, TheResidualIsRightAtTheLimitOfRounding) {
  using T = TypeParam;
  const double stiff = std::round(std::pow(epsilon<T>, -0.55));
  const double rtol = 0.2 * stiff * epsilon<T>;
  const Matrix a = from_dense(2, {stiff + 1, -stiff, -stiff, stiff + 1});
  Random random;
  for (int trial = 0; trial < 20; ++trial) {
    const System<T> system(a, random.vector(2));
    const Report report = system.solve({.rtol = rtol});
    EXPECT_NEAR(report.relative_residual, system.true_residual(), 0.01 * rtol);
    EXPECT_EQ(report.converged(), report.relative_residual <= rtol);
  }
}

TEST(Failure, AResidualThatWouldUnderflowIsNotTakenForZero) {
  const System<float> system(reference::scale(1e-10, tridiagonal(20, -1, 4, -1)),
                             Vector(20, 1e-39));
  expect_failure(system, {.rtol = 1e-9}, Status::stagnated, "underflow");
}

TEST(Failure, AnInconsistentSystemEndsBeforeTheLimit) {
  Matrix neumann = tridiagonal(500);
  neumann.data.front() = neumann.data.back() = 1;
  const System<double> system(neumann);
  expect_failure(system, {}, Status::inconsistent, "a part in the null space");
  expect_failure(system, {.precond = Precond::jacobi}, Status::not_positive_definite, "singular");
  EXPECT_LE(system.true_residual(), 1);
}

TEST(Failure, ANonsymmetricMatrixDoesNotRunToTheLimit) {
  const System<double> system(reference::gallery("convdiff7", 20));
  expect_failure(system, {.method = Method::cg}, Status::not_positive_definite, "not symmetric");
  EXPECT_LE(system.solve({.method = Method::cg}).iterations, 2000);
  expect_failure(system, {.method = Method::minres}, Status::breakdown, "not symmetric");
}

TYPED_TEST(Failures, NonFiniteInputIsNamedAndXIsLeftAlone) {
  using T = TypeParam;
  const System<T> system(tridiagonal(5), Vector(5, 1));
  for (const double poison : {not_a_number, infinity}) {
    for (const auto& [array, place] :
         {std::pair{system.a.data(), "A[1, 1]"}, {system.b, "b[3]"}, {system.x, "x[3]"}}) {
      const T saved = array(3).item();
      array(3) = narrow<T>(poison);
      const Report report = system.solve({.precond = Precond::jacobi});
      EXPECT_EQ(report.status, Status::not_finite);
      EXPECT_TRUE(contains(report.reason, place));
      array(3) = saved;
      EXPECT_EQ(to_reference(system.x), Vector(5, 0));
    }
  }
  EXPECT_TRUE(system.solve().converged());
}

TEST(Failure, ASolutionOutOfRangeLeavesXFinite) {
  const System<double> system(reference::scale(1e-300, tridiagonal(3)), Vector(3, 1e300));
  expect_failure(system, {}, Status::not_finite, "overflow");
}

TEST(Failure, BadArgumentsAreTypedErrors) {
  const System<double> system(tridiagonal(3));
  const LinearOperator<double> function({3, 3}, [](const auto& x, const auto& y) { y.assign(x); });
  EXPECT_ERROR(ValueError, "rtol", system.solve({.rtol = -1}));
  EXPECT_ERROR(ValueError, "atol", system.solve({.atol = not_a_number}));
  EXPECT_ERROR(ValueError, "maxiter", system.solve({.maxiter = -1}));
  EXPECT_ERROR(ShapeError, "square", System<double>(from_dense(2, {1, 2})).solve());
  EXPECT_ERROR(ShapeError, "b has shape (4,)", Solver(system.a).solve(ones<double>(4), system.x));
  EXPECT_ERROR(ShapeError, "x has shape (3, 1)",
               Solver(system.a).solve(system.b, ones<double>({3, 1})));
  EXPECT_ERROR(ValueError, "broadcast",
               Solver(system.a).solve(system.b, ones<double>(1).broadcast_to(3)));
  EXPECT_ERROR(ValueError, "is a function", Solver<double>(function, {.precond = Precond::jacobi}));
  EXPECT_ERROR(ValueError, "matvec", LinearOperator<double>({3, 3}, nullptr));
  EXPECT_ERROR(ValueError, "auto, cg, fcg, minres", linalg::parse_method("qmr"));
  EXPECT_ERROR(ValueError, "block-jacobi", linalg::parse_precond("user"));
  EXPECT_ERROR(ValueError, "rtol", Solver(system.a).solve(system.b, system.x, {.rtol = -1}));
  EXPECT_ERROR(ValueError, "restart", system.solve({.restart = 0}));
  EXPECT_ERROR(ValueError, "from 1 to 8", system.solve({.shadow_vectors = 9}));
  EXPECT_ERROR(ValueError, "from 1 to 32", system.solve({.precond_options = {.block_size = 33}}));
  EXPECT_ERROR(ValueError, "lsqr, lsmr or least_squares", system.solve({.damp = 1}));
  EXPECT_ERROR(ValueError, "not ilu0",
               system.solve({.method = Method::lsqr, .precond = Precond::ilu0}));
  EXPECT_ERROR(ValueError, "rmatvec", linalg::lsqr(function, system.b));
  EXPECT_ERROR(ValueError, "given too", system.solve({.precond = Precond::sgs, .M = function}));
  EXPECT_ERROR(ValueError, "scalar type", system.solve({.M = sparse::eye<float>(3)}));
  EXPECT_ERROR(ShapeError, "M has shape (2, 2)", system.solve({.M = sparse::eye(2)}));
  EXPECT_ERROR(ShapeError, "(3,) is not", LinearOperator(system.b));
}

TEST(Failure, ACallbackCanCancelOrThrow) {
  const System<double> system(tridiagonal(200));
  expect_failure(
      system,
      {.method = Method::cg, .callback = [](const auto& now) { return now.iterations < 3; }},
      Status::cancelled, "cancelled");

  bool fail = true;
  Solver solver(system.a, {.method = Method::cg, .callback = [&](const auto&) {
                             return fail ? throw std::range_error("mine") : true;
                           }});
  EXPECT_ERROR(std::range_error, "mine", solver.solve(system.b, system.x));
  fail = false;
  EXPECT_TRUE(solver.solve(system.b, system.x).converged());
}

TEST(Failure, AFunctionThatThrowsLeavesXAndTheSolverWhole) {
  const System<double> system(tridiagonal(20, -1, 4, -1));
  int calls_left = 0;
  const auto matvec = [&](const auto& x, const auto& y) {
    if (--calls_left == 0) throw std::range_error("mine");
    matmul(system.a, x, y);
  };
  for (const Method method : all_methods) {
    Solver<double> solver({{20, 20}, matvec, matvec}, {.method = method});
    calls_left = 11;
    system.x.assign(0);
    EXPECT_ERROR(std::range_error, "mine", solver.solve(system.b, system.x));
    EXPECT_EQ(to_reference(system.x), Vector(20, 0));
    EXPECT_TRUE(solver.solve(system.b, system.x).converged());
  }
}

TEST(Failure, AFunctionThatRebindsItsOutputIsStopped) {
  const System<double> system(tridiagonal(3));
  const auto rebinds = [&](const Array<const double>& x, Array<double> y) {
    y = matmul(system.a, x);
  };
  EXPECT_ERROR(ValueError, "assign", Solver<double>({{3, 3}, rebinds}).solve(system.b, system.x));
}

TEST(Failure, ACallbackMayNotUseItsSolver) {
  const System<double> system(tridiagonal(200));
  std::optional<Solver<double>> solver;
  solver.emplace(system.a,
                 linalg::SolverOptions{.method = Method::cg, .callback = [&](const auto&) {
                                         solver.value().update(sparse::eye(3));
                                         return true;
                                       }});
  EXPECT_ERROR(ValueError, "its own callbacks", solver->solve(system.b, system.x));
  EXPECT_NO_THROW(solver->update(system.a));
}

TEST(Failure, AKeptPreconditionerIsSuspectedFirst) {
  const System<double> system(tridiagonal(30));
  Solver solver(system.a * not_a_number, {.method = Method::cg, .precond = Precond::jacobi});
  solver.update(system.a, {.keep_preconditioner = true});
  EXPECT_TRUE(contains(solver.solve(system.b, system.x).reason, "kept from an earlier matrix"));
}

}  // namespace
