#include <numeric>

#include "coupled/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Preconditioner;

const Mesh& box() {
  static const Mesh mesh({16, 5, 5}, 1);
  return mesh;
}

template <class T>
class Ams : public testing::Test {};
TYPED_TEST_SUITE(Ams, Scalars, );

template <class T>
constexpr Complex frequency = cusk::detail::is_complex<T> ? Complex(0, 1) : 1;

TYPED_TEST(Ams, SolvesEddyCurrentsByDefault) {
  using T = TypeParam;
  const EddyCurrents system =
      eddy_currents(box(), {1, 0.05 * frequency<T>}, {0.1, 5.0 * frequency<T>});
  const Report report =
      expect_solved_by<T, std::int64_t>(Precond::ams, system, 40, {.hints = system.hints<T>()});
  EXPECT_EQ(report.method, cusk::detail::is_complex<T> ? Method::fgmres : Method::cg);
  EXPECT_TRUE(report.unused_options.empty() && report.adjustments.empty()) << report;
}

// I - M A = (I - S A) (I - G (G^T A G)^-1 G^T A) (I - S A), for the smoother S.
TYPED_TEST(Ams, MatchesTheReferenceAndHasAnAdjoint) {
  using T = TypeParam;
  const Mesh mesh({3, 3, 3}, 1);
  const EddyCurrents system = eddy_currents(mesh, {1, 3.0 * frequency<T>}, {2, frequency<T>});
  const auto a = to_device<T>(system.a);
  reference::Indices edges(system.a.rows);
  std::iota(edges.begin(), edges.end(), 0);
  const Matrix g = reference::submatrix(system.gradient, edges, {21, 22, 25, 26, 37, 38, 41, 42});
  const Matrix coarse = matmul(transpose(g), matmul(system.a, g));
  Vector weights = reference::diagonal(system.a, 0);
  const std::vector<double> norms = row_norms(system.a, 1);
  for (const std::int64_t i : edges) {
    weights[i] = std::min(1.0, 1.9 * std::abs(weights[i]) / norms[i]) / weights[i];
  }
  const auto rest_after = [&](const Matrix& m) {
    return add(reference::diagonal_matrix(Vector(edges.size(), 1)), scale(-1, matmul(m, system.a)));
  };
  const Matrix smoothed = rest_after(reference::diagonal_matrix(weights));
  const Matrix corrected =
      rest_after(matmul(g, matmul(reference::block_jacobi(coarse, 8), transpose(g))));
  Preconditioner<T> m(a * 2, {.precond = Precond::ams,
                              .hints = {{"gradient", to_device<double>(g)}},
                              .settings = {{"space.method", "direct"}, {"space.precond", "auto"}}});
  m.update(a);
  EXPECT_LE(reference::relative_error(to_dense(rest_after(entries_of<T>(m))),
                                      to_dense(matmul(smoothed, matmul(corrected, smoothed)))),
            1e4 * epsilon<T>);
  expect_exact_adjoint(Preconditioner<T>(a, {.precond = Precond::ams, .hints = system.hints()}),
                       1e-3);
}

TEST(EddyCurrents, JumpsAndSizeCostFewIterations) {
  for (const Complex phase : {Complex(1), Complex(0, -1)}) {
    const EddyCurrents system = eddy_currents(box(), {8e5, phase}, {8e2, 6e7 * phase});
    expect_solved_by<Complex>(Precond::ams, system, 60, {.hints = system.hints()});
  }
  const auto iterations_on = [](std::int64_t n) {
    const EddyCurrents system = eddy_currents(Mesh({n, n, n}, 1), {1, 1e-3}, {1e-2, 1});
    return expect_converged({system.a, system.b}, {.hints = system.hints()}).iterations;
  };
  EXPECT_LE(iterations_on(18), iterations_on(9) * 3 / 2);
}

TEST(EddyCurrents, WithoutConductivityTheCurlIsRight) {
  for (const double conductivity : {0.0, 10.0}) {
    const EddyCurrents given = eddy_currents(box(), {1, 0}, {1e-3, conductivity});
    const System<double> system(given.a, given.b);
    const Report report = expect_converged(system, {.hints = given.hints()});
    EXPECT_TRUE(report.precond == Precond::ams && report.attempts.empty()) << report;
    EXPECT_LE(report.iterations, 55);
    EXPECT_TRUE(contains(report.adjustments.at(0), "one of many solutions"));
    // A faint conductivity picks one solution, and the energy norm sees no gradient.
    const EddyCurrents faint = eddy_currents(box(), {1, 1e-9}, {1e-3, conductivity + 1e-9});
    Vector error = reference::exact_solution(faint.a, faint.b).value();
    const Vector x = to_reference(system.x);
    const auto energy = [&](const Vector& v) {
      const Vector product = multiply(given.a, v);
      return std::abs(std::inner_product(v.begin(), v.end(), product.begin(), Complex()));
    };
    for (std::size_t i = 0; i < x.size(); ++i) error[i] -= x[i];
    EXPECT_LE(energy(error), 1e-9 * energy(x));
  }
}

TEST(EddyCurrents, AGoodConductorNeedsNoNullGradients) {
  const EddyCurrents system = eddy_currents(box(), {1, 1e4}, {1, 1e6});
  expect_solved_by(Precond::ams, system, 20, {.hints = system.hints()});
}

TEST(EddyCurrents, TheGradientOfAWaveIsNotRefused) {
  const EddyCurrents system = eddy_currents(box(), {1, -0.3}, {1, -1});
  expect_converged({system.a, system.b}, {.hints = system.hints()});
}

TEST(EddyCurrents, TheReportNamesMissingHints) {
  const EddyCurrents given = eddy_currents(Mesh({13, 12, 12}, 1), {1, 1e-3}, {1, 1e-3});
  const System<double> system(given.a, given.b);
  const Report blind = system.solve({.maxiter = 5});
  EXPECT_EQ(blind.precond, Precond::jacobi);
  EXPECT_TRUE(contains(blind.choice, "the hints gradient and coordinates"));
  const Report half =
      expect_converged(system, {.hints = {{"gradient", given.hints().at("gradient")}}});
  EXPECT_TRUE(contains(half.adjustments.at(0), "hint coordinates"));
  EXPECT_ERROR(ValueError, "needs the hint gradient", system.solve({.precond = Precond::ams}));
}

TEST(EddyCurrents, AWrongGradientIsAnError) {
  const EddyCurrents right = eddy_currents(box(), {1, 1e-2}, {1, 1});
  const System<double> system(right.a, right.b);
  for (const int period : {2, 15}) {
    EddyCurrents wrong = right;
    wrong.gradient = changed(right.gradient, [&](auto edge, auto /*node*/, double value) {
      return edge % period == 0 ? -value : value;
    });
    EXPECT_ERROR(ValueError, "the hint gradient does not fit A",
                 system.solve({.hints = wrong.hints()}));
  }
  EXPECT_ERROR(ValueError, "the hint gradient does not fit A",
               System<double>(tridiagonal(right.a.rows)).solve({.hints = right.hints()}));
}

TEST(EddyCurrents, AnUpdateFollowsTheMaterials) {
  const EddyCurrents first = eddy_currents(box(), {1, 1e-2}, {0.1, 1});
  const EddyCurrents next = eddy_currents(box(), {2, 1e-1}, {0.05, 20});
  const System<double> system(next.a, next.b);
  Solver<double> solver(to_device<double>(first.a), {.hints = first.hints()});
  solver.update(system.a);
  const Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged() && report.adjustments.empty()) << report;
  EXPECT_LE(system.true_residual(), 1.001e-8);
  EXPECT_LE(report.iterations, expect_converged(system, {.hints = next.hints()}).iterations + 5);
}

}  // namespace
