// What the default solver calls converged, where the residual alone would mislead.

#include "accuracy/systems.hpp"

#include <cusk/dense.hpp>

#include "data/real_files.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
Vector exact_solution_of(const System<T>& system) {
  return reference::exact_solution(to_reference(system.a), to_reference(system.b)).value();
}

template <class T>
Report expect_accurate(const System<T>& system, const linalg::SolverOptions& options = {}) {
  Report report = system.solve(options);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(worst_share(to_reference(system.x), exact_solution_of(system)), 1e-2) << report;
  EXPECT_LE(report.error_estimate.value_or(1), std::sqrt(default_rtol<T>)) << report;
  return report;
}

template <class T>
struct Accuracy : testing::Test {};
TYPED_TEST_SUITE(Accuracy, Scalars);

TYPED_TEST(Accuracy, FlowCrossesLayersOfClay) {
  using T = TypeParam;
  const bool is_single = epsilon<T> > 1e-10;
  const auto [a, b] = clay_layers(is_single ? 1e-4 : 1e-7);
  const System<T> system(a, b);
  expect_accurate(system);
  // Rounding A to single precision moves the solution by itself.
  if (!is_single) {
    EXPECT_NEAR(to_reference(system.x)[30 * 60].real(), 0.5, 0.005);
  }
}

TEST(Accuracy, ANamedPreconditionerIsHeldToTheSameError) {
  for (const double conductivity : {1e-7, 1e-12}) {
    const auto [a, b] = clay_layers(conductivity);
    for (const Precond precond : {Precond::amg, Precond::jacobi, Precond::ic0, Precond::none}) {
      expect_accurate(System<double>(a, b), {.precond = precond});
    }
  }
}

TEST(Accuracy, ANamedMethodGoesByTheResidual) {
  const auto [a, b] = clay_layers(1e-12);
  const System<double> system(a, b);
  const Report report = system.solve({.method = Method::cg, .precond = Precond::amg});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_GT(report.error_estimate.value_or(0), 1e-2) << report;
}

TEST(Accuracy, EachBlockIsJudgedOnItsOwnScale) {
  const auto [a, b] = stiff_and_soft_blocks();
  expect_accurate(System<double>(a, b));
  expect_accurate(System<double>(a, b), {.precond = Precond::jacobi});

  const Matrix grid = reference::gallery("poisson5", 10);
  const Equations small = two_blocks(grid, reference::scale(1e-10, grid));
  const System<double> warm(small.a, small.b);
  warm.x(slice(100)) = 1;
  expect_accurate(warm);
}

TEST(Accuracy, LayersMayAppearAfterTheSetUp) {
  const Equations plain = clay_layers(1);
  const auto [a, b] = clay_layers(1e-9);
  const System<double> system(a, b);
  const auto changing = to_device<double>(plain.a);
  Solver solver(changing);
  changing.data().assign(system.a.data());
  solver.update(changing);
  const Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(worst_share(to_reference(system.x), exact_solution_of(system)), 1e-2) << report;
}

TEST(Accuracy, ALooseToleranceStaysCheap) {
  const Matrix a = reference::gallery("poisson7", 24);
  const Report loose = System<double>(a).solve({.rtol = 1e-2});
  const Report named = System<double>(a).solve({.method = Method::cg, .rtol = 1e-2});
  const Report usual = System<double>(a).solve();
  EXPECT_TRUE(loose.converged()) << loose;
  EXPECT_LE(loose.iterations, named.iterations + 4) << loose;
  EXPECT_LT(loose.iterations, usual.iterations * 2 / 3) << usual;
}

TEST(Accuracy, PrecisionMaySetTheLimit) {
  const Matrix a = cantilever(2000);
  Vector load(a.rows);
  for (int64_t i = 0; i < a.rows; i += 2) load[i] = 1;
  const System<double> system(a, load);
  const Report report = expect_accurate(system);
  EXPECT_LE(worst_share(to_reference(system.x), exact_solution_of(system)), 1e-8);
  EXPECT_TRUE(report.limited_by_precision);
  EXPECT_TRUE(contains(to_string(report), "Precision set the limit"));

  // A tolerance of the caller's own cannot be met, but x is still the best.
  const System<double> again(a, load);
  EXPECT_EQ(again.solve({.rtol = 1e-8}).status, Status::stagnated);
  EXPECT_LE(worst_share(to_reference(again.x), exact_solution_of(system)), 1e-8);
}

TEST_F(RealFiles, AnAccurateXIsKeptDespiteItsResidual) {
  const Matrix a = reference::read_matrix_market(data / "hard" / "lnsp3937.mtx");
  const System<double> system(a, Vector(a.rows, 1));
  const Report report = system.solve();
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(reference::relative_error(to_reference(system.x), exact_solution_of(system)), 1e-8);
}

TEST_F(RealFiles, AnEnclosedFlowIsSolvedThoughItIsSingular) {
  const Matrix a = reference::read_matrix_market(data / "matrices" / "fidapm05.mtx");
  const Report report = System<double>(a, reference::multiply(a, Vector(a.rows, 1))).solve();
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_TRUE(contains(to_string(report), "one of many solutions"));
}

TEST(Cause, IsTheNoiseOfAFunction) {
  const auto a = to_device<double>(tridiagonal(40));
  const auto u = to_device<double>(Random().vector(40));
  const Array<double> at_u = matmul(a, u);
  const LinearOperator<double> jacobian({40, 40},
                                        [&](const Array<const double>& v, const Array<double>& y) {
                                          y.assign((matmul(a, eval(u + 1e-10 * v)) - at_u) / 1e-10);
                                        });
  const Report report = linalg::gmres(jacobian, ones(40), {.rtol = 1e-12, .restart = 40}).report;
  EXPECT_TRUE(contains(report.reason, "noise")) << report;
}

TEST(Cause, IsThatThereIsNoSolution) {
  const Report report =
      System<double>(from_dense(3, {1, 2, 3, 4, 5, 6, 7, 8, 9}), {1, 0, 0}).solve();
  EXPECT_EQ(report.status, Status::inconsistent) << report;
  EXPECT_TRUE(contains(report.reason, "no solution")) << report;
}

// The last row is a combination of the others, exactly, and b breaks that. Whether a pivot is zero
// or merely tiny depends on rounding, so many matrices are tried.
TYPED_TEST(Accuracy, ASystemWithoutASolutionNeverConverges) {
  Random random;
  for (int trial = 0; trial < 1000; ++trial) {
    const int n = 3 + trial % 3;
    Vector a(static_cast<std::size_t>(n) * n);
    for (int i = 0; i < n - 1; ++i) {
      const double weight = i % 2 == 0 ? -1 : 2;
      for (int j = 0; j < n; ++j) {
        a[i * n + j] = static_cast<double>(random.integer(1, 9));
        a[(n - 1) * n + j] += weight * a[i * n + j];
      }
    }
    const Matrix singular = from_dense(n, a);
    // Every other b is near A's range.
    const double in_range = trial % 2 == 0 ? 0 : std::ceil(1e-5 / default_rtol<TypeParam>);
    Vector b = reference::multiply(singular, Vector(n, in_range));
    b[random.integer(0, n - 1)] += 1;
    const Report report = System<TypeParam>(singular, b).solve();
    EXPECT_FALSE(report.converged()) << "trial " << trial << ": " << report;
  }
}

TEST(Cause, IsTheMemoryForFactors) {
  const Report report = System<double>(cantilever(2000)).solve({.direct_memory_limit = 1000});
  EXPECT_FALSE(report.converged()) << report;
  EXPECT_TRUE(contains(report.reason, "bytes; raise direct_memory_limit")) << report;
}

}  // namespace
