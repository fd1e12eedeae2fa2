#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

constexpr std::array methods{Method::lsqr, Method::lsmr};

template <class T>
class LeastSquares : public testing::Test {};
TYPED_TEST_SUITE(LeastSquares, Scalars, );

template <class T>
void expect_least_squares(const Matrix& a, const linalg::SolverOptions& options, T guess = 0) {
  const System<T> system(a);
  system.x.assign(guess);
  const Report report = system.solve(options);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_NEAR(report.relative_residual, system.true_residual(), 10 * epsilon<T>);
  const Vector expected =
      reference::least_squares(to_reference(system.a), to_reference(system.b), options.damp);
  EXPECT_LE(reference::relative_error(to_reference(system.x), expected), 100 * default_rtol<T>)
      << report;
}

TYPED_TEST(LeastSquares, MatchesTheReference) {
  using T = TypeParam;
  Random random;
  const Matrix tall = scattered(200, 30, 1200, random);
  const Matrix repeated_columns = reference::kron(from_dense(2, {1, 2}), tall);
  for (const Method method : methods) {
    for (const Matrix& a : {tall, reference::transpose(tall), repeated_columns}) {
      expect_least_squares<T>(a, {.method = method});
      expect_least_squares<T>(a, {.method = method, .damp = 3}, 1);
      expect_least_squares<T>(a, {.method = method, .precond = Precond::jacobi, .damp = 3});
    }
    const auto m = to_device<T>(rescaled<T>(tridiagonal(30, 0, 4, 1)));
    expect_least_squares<T>(tall, {.method = method, .M = m}, 1);
  }
}

TEST(LeastSquares, JacobiScalesTheColumns) {
  Random random;
  Vector sizes(40);
  for (int j = 0; j < 40; ++j) sizes[j] = j == 7 ? 0 : std::pow(1.3, j);
  const Matrix a =
      reference::matmul(scattered(300, 40, 2000, random), reference::diagonal_matrix(sizes));
  const Report plain = System<double>(a).solve({.method = Method::lsmr, .precond = Precond::none});
  const Report scaled =
      System<double>(a).solve({.method = Method::lsmr, .precond = Precond::jacobi});
  EXPECT_TRUE(scaled.converged()) << scaled;
  EXPECT_LT(4 * scaled.iterations, plain.iterations);
}

TEST(LeastSquares, AnOptimalGuessTakesNoIteration) {
  for (const Method method : methods) {
    for (const Matrix& a : {from_dense(1, {1, 1}), from_dense(1, {0, 0}), from_dense(1, {})}) {
      const Vector both{1, -1};
      const System<double> system(a, Vector(both.begin(), both.begin() + a.rows));
      const Report report = system.solve({.method = method});
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_EQ(report.iterations, 0);
      EXPECT_EQ(system.x.item(), 0);
    }
  }
}

TEST(LeastSquares, NoticesAForgottenUpdateAndAnImpossibleTolerance) {
  for (const Method method : methods) {
    const System<double> system(from_dense(1, {1, 1}), {1, -1});
    Solver solver(system.a, {.method = method});
    system.a.data()(1) = 2;
    EXPECT_TRUE(solver.solve(system.b, system.x).converged());
    EXPECT_NEAR(system.x.item(), -0.2, 1e-15);

    Random random;
    const Report report =
        System<float>(scattered(90, 20, 500, random)).solve({.method = method, .rtol = 1e-12});
    EXPECT_EQ(report.status, Status::stagnated) << report;
    EXPECT_LT(report.normal_residual.value_or(1), 1e-6);
  }
}

TEST(LeastSquares, FollowsTheNormOfADenseMatrix) {
  const auto a = asarray<double>({1e9, 1e9}).reshape({2, 1});
  const auto b = asarray<double>({1, 3});
  const auto x = zeros<double>(1);
  Solver solver(a, {.method = Method::lsmr});
  EXPECT_TRUE(solver.solve(b, x).converged());
  a.assign(1);
  EXPECT_TRUE(solver.solve(b, x).converged());
  EXPECT_NEAR(x.item(), 2, 1e-12);
}

}  // namespace
