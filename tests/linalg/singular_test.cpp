// Null spaces, and systems without a solution.

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::NullSpace;

Matrix neumann(int64_t n) {
  Matrix line = tridiagonal(n);
  line.data.front() = line.data.back() = 1;
  const Matrix identity = reference::diagonal_matrix(Vector(n, 1));
  return reference::add(reference::kron(line, identity), reference::kron(identity, line));
}

template <class T>
class Singular : public testing::Test {};
TYPED_TEST_SUITE(Singular, Scalars, );

template <class T>
void expect_projected_solution(const Matrix& a, const linalg::SolverOptions& options) {
  const Vector consistent = reference::multiply(a, Random().vector(a.rows));
  for (const double offset : {0.0, 0.5}) {
    Vector b = consistent;
    for (Complex& value : b) value += offset;
    const System<T> system(a, b);
    system.x.assign(T(1));
    const Report report = system.solve(options);
    EXPECT_EQ(report.status, offset == 0 ? Status::converged : Status::inconsistent) << report;
    EXPECT_NEAR(report.relative_residual / system.true_residual(), 1, 1e-4);
    EXPECT_LE(reference::relative_error(to_reference(system.x),
                                        reference::least_squares(a, to_reference(system.b))),
              100 * default_rtol<T>)
        << report;
  }
}

TYPED_TEST(Singular, ANullSpaceIsProjectedOut) {
  using T = TypeParam;
  const Matrix two_parts =
      reference::kron(reference::without_zeros(from_dense(2, {1, 0, 0, 3})), neumann(5));
  const auto vectors = ones<double>({50, 2});
  vectors(slice(25), 1) = -4;
  for (const Method method : all_methods) {
    if (is_least_squares(method)) continue;
    for (const Precond precond : {Precond::none, Precond::jacobi, Precond::sgs}) {
      expect_projected_solution<T>(
          neumann(8), {.method = method, .precond = precond, .null_space = NullSpace::constant()});
    }
    expect_projected_solution<T>(two_parts, {.method = method, .null_space = vectors});
  }
}

TYPED_TEST(Singular, WithoutItTheSolveEndsWithAStatus) {
  for (const Method method : all_methods) {
    for (const Precond precond : {Precond::none, Precond::jacobi}) {
      const System<TypeParam> system(neumann(12));
      const Report report = system.solve({.method = method, .precond = precond});
      EXPECT_EQ(report.converged(), is_least_squares(method)) << report;
      EXPECT_NEAR(report.relative_residual / system.true_residual(), 1, 1e-3) << report;
      EXPECT_LE(system.true_residual(), 1) << report;
      if (precond != Precond::none || (method != Method::minres && method != Method::gmres)) {
        continue;
      }
      const Vector best = reference::least_squares(neumann(12), to_reference(system.b));
      EXPECT_LE(system.true_residual(),
                1.02 * reference::relative_residual(neumann(12), best, to_reference(system.b)))
          << report;
    }
  }
}

TEST(Singular, GmresAndMinresKeepTheirBestIterateAfterABreakdown) {
  for (const Method method : {Method::gmres, Method::minres}) {
    const System<double> system(reference::diagonal_matrix({1, 2, 0}), {1, 2, 2});
    const Report report = system.solve({.method = method});
    EXPECT_EQ(report.status, method == Method::gmres ? Status::breakdown : Status::inconsistent)
        << report;
    EXPECT_NEAR(report.relative_residual, 2.0 / 3, 1e-14);
    EXPECT_LT(norm(system.x).item(), 10);
  }
  const System<double> nearly(reference::diagonal_matrix({1, -2, 1e-11}), {1, 2, 2});
  EXPECT_TRUE(nearly.solve({.method = Method::minres, .precond = Precond::none}).converged());
}

TEST(Singular, TheAdjointMayHaveAnotherNullSpace) {
  Vector weights(64);
  for (int i = 0; i < 64; ++i) weights[i] = 1 + i % 9;
  const Matrix a = reference::matmul(reference::diagonal_matrix(weights), neumann(8));
  const System<double> system(a, reference::multiply(a, Random().vector(64)));
  const Report report = system.solve({.null_space = NullSpace::constant()});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_NEAR(sum(system.x).item(), 0, 1e-13);
}

TEST(Singular, AWrongNullSpaceIsNamed) {
  const System<double> system(tridiagonal(20));
  const Report report = system.solve({.null_space = NullSpace::constant()});
  EXPECT_FALSE(report.converged());
  EXPECT_TRUE(contains(report.reason, "vector 0 of null_space"));
  EXPECT_ERROR(ShapeError, "length 20", system.solve({.null_space = ones<double>(19)}));
  EXPECT_ERROR(ValueError, "vector 1 of null_space is zero, or depends",
               system.solve({.null_space = ones<double>({20, 2})}));
  EXPECT_ERROR(ValueError, "NaN", system.solve({.null_space = full(20, not_a_number)}));
}

TEST(Singular, ARunThatDivergesLaterKeepsItsBestIterate) {
  const Matrix a = neumann(30);
  const System<float> system(a, reference::multiply(a, Random().vector(a.rows)));
  for (const Method method : {Method::cg, Method::bicgstab, Method::idr}) {
    system.x.assign(0);
    EXPECT_LT(system.solve({.method = method, .rtol = 1e-9}).relative_residual, 0.01) << method;
  }
}

TEST(Singular, MinresDoesNotBlameAnIllConditionedSystem) {
  for (const int n : {100, 1000}) {
    Vector b(n);
    for (int i = 0; i < n; ++i) b[i] = std::sin(0.01 * (i + 1));
    const Report report =
        System<float>(tridiagonal(n), b).solve({.method = Method::minres, .rtol = 1e-6});
    EXPECT_EQ(report.status, Status::stagnated) << report;
  }
}

}  // namespace
