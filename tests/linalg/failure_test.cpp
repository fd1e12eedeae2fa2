#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinearOperator;
using linalg::Precond;
using linalg::Report;
using linalg::Solver;
using linalg::Status;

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
}

TEST(Failure, AnImpossibleToleranceEndsSoon) {
  const System<double> system(reference::gallery("poisson5", 20));
  const Report report = system.solve({.rtol = 0});
  EXPECT_EQ(report.status, Status::stagnated) << report;
  EXPECT_LT(report.iterations, 1000);
  EXPECT_LT(system.true_residual(), 1e-14);
}

TEST(Failure, TheIterationLimitIsExact) {
  for (const std::int64_t limit : {0, 1, 7}) {
    const System<double> system(tridiagonal(200), Vector(200, 1));
    EXPECT_EQ(system.solve({.maxiter = limit}).iterations, limit);
    expect_failure(system, {.maxiter = limit}, Status::iteration_limit, "maxiter");
  }
}

template <class T>
class Failures : public testing::Test {};
TYPED_TEST_SUITE(Failures, Scalars, );

TYPED_TEST(Failures, AMatrixThatIsNotPositiveDefiniteIsNamed) {
  const auto check = [](const Matrix& a, const Vector& b, Precond precond, std::string_view cause) {
    const System<TypeParam> system(a, b);
    expect_failure(system, {.precond = precond}, Status::not_positive_definite, cause);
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
  const System<float> system(scaled(tridiagonal(20, -1, 4, -1), 1e-10), Vector(20, 1e-39));
  expect_failure(system, {.rtol = 1e-9}, Status::stagnated, "underflow");
}

TEST(Failure, AnInconsistentSystemEndsBeforeTheLimit) {
  Matrix neumann = tridiagonal(500);
  neumann.data.front() = neumann.data.back() = 1;
  const System<double> system(neumann);
  expect_failure(system, {}, Status::not_positive_definite, "singular");
  EXPECT_LE(system.true_residual(), 1);
}

TEST(Failure, ANonsymmetricMatrixDoesNotRunToTheLimit) {
  const System<double> system(reference::gallery("convdiff7", 20));
  expect_failure(system, {}, Status::not_positive_definite, "not symmetric");
  EXPECT_LE(system.solve().iterations, 2000);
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
  const System<double> system(scaled(tridiagonal(3), 1e-300), Vector(3, 1e300));
  expect_failure(system, {}, Status::not_finite, "overflow");
}

TEST(Failure, JacobiNamesTheRowWithoutADiagonal) {
  const System<double> absent(from_dense(3, {4, 1, 2, 1, 0, 0, 2, 0, 5}));
  EXPECT_ERROR(linalg::LinAlgError, "row 1", absent.solve({.precond = Precond::jacobi}));
  EXPECT_EQ(absent.solve().precond, Precond::none);
  const System<std::complex<float>> stored(tridiagonal(3, 1, 0, 1));
  EXPECT_ERROR(linalg::LinAlgError, "row 0", stored.solve({.precond = Precond::jacobi}));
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
  EXPECT_ERROR(ValueError, "diagonal", Solver<double>(function, {.precond = Precond::jacobi}));
  EXPECT_ERROR(ValueError, "matvec", LinearOperator<double>({3, 3}, nullptr));
  EXPECT_ERROR(ValueError, "auto, cg", linalg::parse_method("gmres"));
}

TEST(Failure, ACallbackCanCancelOrThrow) {
  const System<double> system(tridiagonal(200));
  expect_failure(system, {.callback = [](const auto& now) { return now.iterations < 3; }},
                 Status::cancelled, "cancelled");

  bool fail = true;
  Solver solver(system.a, {.callback = [&](const auto&) {
                  return fail ? throw std::range_error("mine") : true;
                }});
  EXPECT_ERROR(std::range_error, "mine", solver.solve(system.b, system.x));
  fail = false;
  EXPECT_TRUE(solver.solve(system.b, system.x).converged());
}

TEST(Failure, AFunctionThatRebindsItsOutputIsStopped) {
  const System<double> system(tridiagonal(3));
  const auto rebinds = [&](const Array<const double>& x, Array<double> y) {
    y = matmul(system.a, x);
  };
  EXPECT_ERROR(ValueError, "assign", Solver<double>({{3, 3}, rebinds}).solve(system.b, system.x));
}

}  // namespace
