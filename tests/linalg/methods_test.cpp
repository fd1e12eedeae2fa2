// What holds for every method.

#include <algorithm>

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
class Methods : public testing::Test {};
TYPED_TEST_SUITE(Methods, Scalars, );

// MINRES gets an indefinite matrix where its preconditioner does not depend on that.
template <class T>
Matrix matrix_for(Method method, Precond precond) {
  const bool is_hermitian = is_cg(method) || method == Method::minres || precond == Precond::ic0 ||
                            precond == Precond::fsai;
  if (!is_hermitian) return rescaled<T>(reference::gallery("convdiff7", 5));
  Matrix a = rescaled<T>(reference::gallery("poisson5", 11));
  if (method != Method::minres || precond != Precond::none) return a;
  return reference::scale(-1, reference::add(a, reference::diagonal_matrix(Vector(a.rows, -1.1))));
}

std::string reference_name(Method method) {
  if (is_cg(method)) return "cg";
  return method == Method::fgmres || method == Method::idr ? "gmres" : to_string(method);
}

template <class T>
void expect_to_follow_the_reference(Method method, Precond precond) {
  const System<T> system(matrix_for<T>(method, precond));
  const Matrix a = to_reference(system.a);
  const Vector b = to_reference(system.b);
  const Matrix m = precond == Precond::none
                       ? reference::diagonal_matrix(Vector(a.rows, 1))
                       : entries_of(linalg::Preconditioner<T>(system.a, precond));
  const int64_t restart = method == Method::idr ? a.rows : 12;
  const auto after = [&](int64_t steps) {
    return reference::iterate(reference_name(method), a, m, b, steps, restart);
  };
  const double rtol = epsilon<T> > 1e-10 ? 1e-4 : 1e-8;
  Solver<T> solver(system.a, {.method = method, .precond = precond, .rtol = rtol, .restart = 12});

  const Report early = solver.solve(system.b, system.x, {.rtol = 0, .maxiter = 2});
  EXPECT_EQ(early.status, Status::iteration_limit);
  EXPECT_EQ(early.iterations, 2);
  EXPECT_LE(system.true_residual(), 1);
  if (method != Method::idr && reference::relative_residual(a, after(2), b) < 1) {
    EXPECT_LE(reference::relative_error(to_reference(system.x), after(2)), 200 * epsilon<T>);
    EXPECT_NEAR(early.history.back() / system.true_residual(), 1, 0.01);
  }

  system.x.assign(T(0));
  const Report report = solver.solve(system.b, system.x);
  ASSERT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.method, method);
  EXPECT_EQ(report.precond, precond);
  EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
  EXPECT_LE(system.true_residual(), rtol);
  EXPECT_NEAR(report.relative_residual, system.true_residual(), 1e-5 * rtol);
  // Short recurrences lose orthogonality, which the reference keeps for these.
  const bool is_delayed = method == Method::idr || method == Method::lsmr ||
                          method == Method::lsqr || method == Method::minres;
  const int64_t fewer = report.iterations * (is_delayed ? 55 : 85) / 100 - 3;
  EXPECT_GT(reference::relative_residual(a, after(std::max<int64_t>(fewer, 0)), b), rtol);
  EXPECT_LE(reference::relative_residual(a, after(report.iterations * 11 / 10 + 2), b), rtol);
}

TYPED_TEST(Methods, FollowTheReferenceWithEachPreconditioner) {
  for (const Method method : all_methods) {
    for (const Precond precond : all_preconds) {
      if (is_least_squares(method) && precond != Precond::none) continue;
      SCOPED_TRACE(to_string(method) + " with " + to_string(precond));
      expect_to_follow_the_reference<TypeParam>(method, precond);
    }
  }
}

TYPED_TEST(Methods, SolveLongSystemsInEveryLayout) {
  using T = TypeParam;
  const auto check = [](const auto& system) {
    for (const Method method : all_methods) {
      system.x.assign(T(0));
      const Report report = system.solve({.method = method, .rtol = 1e-4});
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_LE(system.true_residual(), 1e-4) << report;
    }
  };
  check(System<T, int64_t>(rescaled<T>(tridiagonal(9001, -1, 4, -1))));
  check(System<T>(rescaled<T>(arrow(5000))));
  check(System<T>(reference::kron(tridiagonal(700, -1, 4, -1), from_dense(2, {3, 1, 1, 2}))));
}

TYPED_TEST(Methods, AnExactGuessOrAZeroRightHandSideTakesNoIteration) {
  using T = TypeParam;
  for (const Method method : all_methods) {
    const System<T> system(tridiagonal(4, -1, 4, -2), {0, 1, 2, 13});
    system.x.assign(to_device<T>(Vector{1, 2, 3, 4}));
    for (const Vector& expected : {Vector{1, 2, 3, 4}, Vector(4, 0)}) {
      const Report report = system.solve({.method = method});
      EXPECT_TRUE(report.converged());
      EXPECT_EQ(report.iterations, 0);
      EXPECT_EQ(report.relative_residual, 0);
      EXPECT_EQ(to_reference(system.x), expected);
      system.b.assign(T(0));
    }
  }
}

template <class T>
void expect_to_ignore_scale(const linalg::SolverOptions& options) {
  const Matrix a = rescaled<T>(reference::gallery("poisson5", 6));
  const Report plain = System<T>(a).solve(options);
  // Squares of these are out of range.
  const double huge = std::ldexp(1.0, epsilon<T> > 1e-10 ? 80 : 700);
  for (const auto& [of_a, of_b] :
       {std::pair{1.0, huge}, {1.0, 1 / huge}, {huge, huge}, {1 / huge, 1 / huge}}) {
    Vector b = Random().vector(a.rows);
    for (Complex& value : b) value *= of_b;
    const Report report = System<T>(reference::scale(of_a, a), b).solve(options);
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_EQ(report.iterations, plain.iterations) << report;
    EXPECT_NEAR(report.relative_residual, plain.relative_residual, 1e-6 * plain.relative_residual)
        << report;
  }
}

TYPED_TEST(Methods, DoNotDependOnTheScaleOfTheSystem) {
  for (const Method method : all_methods) {
    expect_to_ignore_scale<TypeParam>({.method = method, .precond = Precond::none});
    expect_to_ignore_scale<TypeParam>({.method = method, .precond = Precond::jacobi});
  }
  for (const Precond precond : all_preconds) {
    expect_to_ignore_scale<TypeParam>({.precond = precond});
  }
}

TYPED_TEST(Methods, TakeADenseMatrixOrAFunction) {
  using T = TypeParam;
  const System<T> system(rescaled<T>(tridiagonal(60, -1, 4, -1)));
  const auto adjoint = system.a.adjoint();
  int64_t calls = 0;
  const auto function = [&](bool recordable) {
    const auto matvec = [&](const Array<const T>& x, const Array<T>& y) {
      ++calls;
      matmul(system.a, x, y);
    };
    const auto rmatvec = [&](const auto& x, const auto& y) { y.assign(matmul(adjoint, x)); };
    return LinearOperator<T>(system.a.shape(), matvec, rmatvec, {.recordable = recordable});
  };
  for (const Method method : all_methods) {
    const auto solve = [&](const LinearOperator<T>& a) {
      calls = 0;
      system.x.assign(T(0));
      const Report report = Solver<T>(a, {.method = method}).solve(system.b, system.x);
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_LE(system.true_residual(), default_rtol<T> + 10 * epsilon<T>) << report;
      return system.x.to_vector();
    };
    solve(system.a.to_dense());
    solve(system.a.transpose().to_dense().transpose());
    const auto stepped = solve(function(false));
    const int64_t stepped_calls = calls;
    EXPECT_EQ(solve(function(true)), stepped) << method;
    EXPECT_EQ(calls < stepped_calls, Device::current().is_cuda()) << method;
  }
}

TEST(Methods, SolveTinySystemsAndMultiplesOfTheIdentity) {
  for (const Method method : all_methods) {
    const linalg::SolverOptions options{.method = method, .precond = Precond::none};
    EXPECT_TRUE(System<double>(tridiagonal(0)).solve(options).converged());
    EXPECT_TRUE(System<double>(tridiagonal(2)).solve(options).converged());
    for (const int64_t n : {1, 50}) {
      const System<double> system(tridiagonal(n, 0, 2, 0), Vector(n, 3));
      EXPECT_EQ(system.solve(options).iterations, 1) << method;
      EXPECT_NEAR(system.x(0).item(), 1.5, 1e-14);
    }
  }
}

TEST(Methods, RepeatBitForBitHoweverOftenTheHostLooks) {
  const System<double> system(reference::gallery("fem15", 17));
  for (const Method method : all_methods) {
    linalg::SolverOptions options{
        .method = method, .precond = Precond::jacobi, .rtol = 1e-5, .maxiter = 70};
    system.x.assign(0);
    const Report first = system.solve(options);
    const auto expected = system.x.to_vector();
    std::vector<int64_t> seen;
    options.callback = [&](const linalg::Progress& now) {
      seen.push_back(now.iterations);
      EXPECT_EQ(now.estimated_relative_residual, first.history.at(now.iterations)) << method;
      return true;
    };
    system.x.assign(0);
    EXPECT_EQ(system.solve(options).history, first.history) << method;
    EXPECT_EQ(system.x.to_vector(), expected) << method;
    EXPECT_GT(seen.size(), 2U);
    EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  }
}

TEST(Methods, FlexibleOnesTakeAnInnerSolve) {
  const System<double> system(reference::gallery("poisson5", 25));
  Solver inner(system.a, {.method = Method::cg, .rtol = 0.1});
  const LinearOperator<double> m(system.a.shape(), [&](const auto& r, const auto& z) {
    z.assign(0);
    inner.solve(r, z);
  });
  for (const Method method : {Method::automatic, Method::fgmres}) {
    system.x.assign(0);
    const Report report = system.solve({.method = method, .M = m});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_EQ(report.method, method == Method::fgmres ? method : Method::fcg);
    EXPECT_EQ(report.precond, Precond::user);
    EXPECT_LE(report.iterations, 9);
  }
}

// With one pass of classical Gram-Schmidt the basis is lost, and the residual stays far higher.
TEST(Methods, GmresKeepsItsBasisOrthogonal) {
  Vector diagonal(100);
  for (int i = 0; i < 100; ++i) diagonal[i] = std::pow(10.0, -i / 11.0);
  const System<double> system(reference::diagonal_matrix(diagonal));
  const Report report = system.solve(
      {.method = Method::gmres, .precond = Precond::none, .rtol = 1e-6, .restart = 100});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(report.iterations, 100);
}

TEST(Methods, IdrTakesAnyNumberOfShadowVectors) {
  for (const int64_t count : {1, 3, 8}) {
    const System<std::complex<double>> system(reference::gallery("convdiff7", 8));
    const Report report = system.solve({.method = Method::idr, .shadow_vectors = count});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LT(report.iterations, 80);
  }
}

TEST(Methods, CgEstimatesTheConditionNumber) {
  const Matrix a = rescaled<double>(reference::gallery("poisson5", 12));
  const Report report = System<double>(a).solve({.precond = Precond::none});
  EXPECT_NEAR(report.condition_estimate.value_or(0) / reference::condition_number(a), 1, 1e-3);
  EXPECT_FALSE(System<double>(a).solve({.method = Method::gmres}).condition_estimate);
}

}  // namespace
