#include <algorithm>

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
constexpr double default_rtol = epsilon<T> > 1e-10 ? 1e-5 : 1e-8;

template <class T>
class Cg : public testing::Test {};
TYPED_TEST_SUITE(Cg, Scalars, );

template <class T, class Index>
void expect_to_follow_the_reference(const Matrix& matrix, Precond precond) {
  const System<T, Index> system(rescaled<T>(matrix));
  const Matrix a = to_reference(system.a);
  const Vector b = to_reference(system.b);
  const bool jacobi = precond == Precond::jacobi;

  const Report early = system.solve({.precond = precond, .rtol = 0, .maxiter = 2});
  EXPECT_EQ(early.status, Status::iteration_limit);
  EXPECT_EQ(early.iterations, 2);
  EXPECT_LE(reference::relative_error(to_reference(system.x), reference::cg(a, b, jacobi, 0, 2).x),
            20 * epsilon<T>);

  system.x.assign(T(0));
  const Report report = system.solve({.precond = precond});
  ASSERT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.precond, precond);
  EXPECT_LE(system.true_residual(), default_rtol<T>);
  EXPECT_NEAR(report.relative_residual, system.true_residual(), 1e-5 * default_rtol<T>);
  const auto expected =
      static_cast<double>(reference::cg(a, b, jacobi, default_rtol<T>, 10'000).iterations);
  EXPECT_NEAR(static_cast<double>(report.iterations), expected, 1 + 0.05 * expected);
}

TYPED_TEST(Cg, FollowsTheReference) {
  for (const Precond precond : {Precond::none, Precond::jacobi}) {
    SCOPED_TRACE(to_string(precond));
    expect_to_follow_the_reference<TypeParam, std::int32_t>(reference::gallery("poisson7", 18),
                                                            precond);
    expect_to_follow_the_reference<TypeParam, std::int64_t>(reference::gallery("fem15", 9),
                                                            precond);
    expect_to_follow_the_reference<TypeParam, std::int32_t>(arrow(5000), precond);
  }
}

TYPED_TEST(Cg, AnExactGuessOrAZeroRightHandSideTakesNoIteration) {
  using T = TypeParam;
  const System<T> system(tridiagonal(4, -1, 4, -2), {0, 1, 2, 13});
  system.x.assign(to_device<T>(Vector{1, 2, 3, 4}));
  for (const Vector& expected : {Vector{1, 2, 3, 4}, Vector(4, 0)}) {
    const Report report = system.solve();
    EXPECT_TRUE(report.converged());
    EXPECT_EQ(report.iterations, 0);
    EXPECT_EQ(report.relative_residual, 0);
    EXPECT_EQ(to_reference(system.x), expected);
    system.b.assign(T(0));
  }
}

TYPED_TEST(Cg, DoesNotDependOnTheScaleOfTheSystem) {
  using T = TypeParam;
  const Matrix a = rescaled<T>(reference::gallery("poisson5", 12));
  const Report plain = System<T>(a).solve();
  // Squares of these are out of range.
  const double huge = std::ldexp(1.0, epsilon<T> > 1e-10 ? 80 : 700);
  for (const auto& [of_a, of_b] :
       {std::pair{1.0, huge}, {1.0, 1 / huge}, {huge, huge}, {1 / huge, 1 / huge}}) {
    Vector b = Random().vector(a.rows);
    for (Complex& value : b) value *= of_b;
    const Report report = System<T>(scaled(a, of_a), b).solve();
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_EQ(report.iterations, plain.iterations);
    EXPECT_NEAR(report.relative_residual, plain.relative_residual, 1e-6 * plain.relative_residual);
  }
}

TYPED_TEST(Cg, TakesAFunctionWhetherRecordedOrNot) {
  using T = TypeParam;
  const System<T> system(rescaled<T>(reference::gallery("poisson5", 12)));
  std::vector<std::vector<T>> solutions;
  for (const bool recordable : {false, true}) {
    std::int64_t calls = 0;
    const auto matvec = [&](const Array<const T>& x, const Array<T>& y) {
      ++calls;
      y.assign(matmul(system.a, x));
    };
    const LinearOperator<T> a(system.a.shape(), matvec, {.recordable = recordable});
    system.x.assign(T(0));
    const Report report = Solver<T>(a).solve(system.b, system.x);
    ASSERT_TRUE(report.converged()) << report;
    EXPECT_EQ(calls < report.iterations, recordable && Device::current().is_cuda());
    EXPECT_LE(system.true_residual(), default_rtol<T> + 10 * epsilon<T>);
    EXPECT_EQ(matmul(a, system.x).to_vector(), matmul(system.a, system.x).to_vector());
    solutions.push_back(system.x.to_vector());
  }
  EXPECT_EQ(solutions[0], solutions[1]);
}

TEST(Cg, StartsFromTheGuess) {
  const System<double> system(reference::gallery("poisson5", 30));
  const Report from_zero = system.solve({.rtol = 1e-9});
  const Report further = system.solve({.rtol = 1e-10});
  EXPECT_TRUE(further.converged());
  EXPECT_LT(further.iterations, from_zero.iterations / 3);
  EXPECT_LE(system.true_residual(), 1e-10);
}

TEST(Cg, StopsAtAnAbsoluteTolerance) {
  const System<double> system(reference::gallery("poisson5", 10), Vector(100, 1));
  EXPECT_TRUE(system.solve({.rtol = 0, .atol = 1e-2}).converged());
  EXPECT_LE(system.true_residual(), 1e-3);
  EXPECT_GT(system.true_residual(), 1e-6);
}

TEST(Cg, TakesViewsAndARightHandSideThatIsX) {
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

TEST(Cg, RepeatsBitForBitHoweverOftenTheHostLooks) {
  const System<double> system(reference::gallery("jumps7", 22));
  const Report first = system.solve();
  const auto expected = system.x.to_vector();
  std::vector<std::int64_t> seen;
  system.x.assign(0);
  const Report watched = system.solve({.callback = [&](const linalg::Progress& now) {
    seen.push_back(now.iterations);
    return true;
  }});
  EXPECT_EQ(watched.iterations, first.iterations);
  EXPECT_EQ(system.x.to_vector(), expected);
  EXPECT_GT(seen.size(), 2U);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
}

TEST(Cg, SolvesTinyAndSemidefiniteSystems) {
  EXPECT_TRUE(System<double>(tridiagonal(0)).solve().converged());
  const System<double> single(tridiagonal(1), {3});
  EXPECT_EQ(single.solve().iterations, 1);
  EXPECT_EQ(single.x.item(), 1.5);
  const System<double> neumann(from_dense(3, {1, -1, 0, -1, 2, -1, 0, -1, 1}), {1, 2, -3});
  EXPECT_TRUE(neumann.solve().converged());
  EXPECT_LE(neumann.true_residual(), 1e-8);
}

}  // namespace
