#include <numeric>

#include "amg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

constexpr auto amg = Precond::amg;

TEST(Solves, TheDefaultIsMultigridOnEveryGallerySystem) {
  struct Case {
    const char* name;
    std::int64_t n, most;
  };
  for (const Case& c : {Case{"poisson7", 32, 17},
                        {"poisson27", 24, 15},
                        {"poisson5", 200, 21},
                        {"aniso5", 200, 23},
                        {"jumps7", 30, 19},
                        {"fem15", 24, 18},
                        {"elasticity", 16, 48},
                        {"convdiff7", 32, 13}}) {
    SCOPED_TRACE(c.name);
    const Report report = expect_solved(System<double>(gallery(c.name, c.n)), c.most);
    EXPECT_TRUE(contains(to_string(report), "because A looks elliptic"));
    EXPECT_EQ(report.method, std::string(c.name) == "convdiff7" ? Method::bicgstab : Method::cg);
  }
}

TEST(Solves, KeepTheirPaceInAFastVortex) {
  constexpr std::int64_t n = 200;
  const auto upwind = [](std::int64_t i, std::int64_t j, double peclet) {
    const std::int64_t line = i / n;
    const double x = (2 * static_cast<double>(line) + 1) / n - 1;
    const double y = (2 * static_cast<double>(i % n) + 1) / n - 1;
    const double speed = std::abs(i - j) == n ? y * (1 - x * x) : -x * (1 - y * y);
    return std::max(0.0, peclet * (j < i ? speed : -speed));
  };
  for (const double peclet : {100, 1000}) {
    const auto entry = [&](auto i, auto j, double value) {
      if (i != j) return value - upwind(i, j, peclet);
      for (const auto other : {i - n, i - 1, i + 1, i + n}) value += upwind(i, other, peclet);
      return value;
    };
    const System<double> system(changed(gallery("poisson5", n), entry));
    const std::int64_t usual = expect_solved(system, 32).iterations;
    expect_solved(system, usual, {.precond_options = {.sweeps = 3}});
  }
}

TEST(Solves, TakeEveryRealTypeAndOption) {
  const Matrix a = gallery("poisson7", 26);
  expect_solved(System<float>(a), 11);
  expect_solved(System<float, std::int64_t>(a), 11);
  const System<double, std::int64_t> system(a);
  const auto with = [&](const linalg::PrecondOptions& options) {
    return expect_solved(system, 30, {.precond_options = options}).iterations;
  };
  const std::int64_t usual = with({});
  EXPECT_LE(std::abs(with({.double_precision = true}) - usual), 1);
  EXPECT_GT(with({.smoother = linalg::Smoother::l1_jacobi}), usual);
  EXPECT_LT(with({.sweeps = 8}), usual);
  expect_solved(system, usual + 3, {.near_null_space = linalg::NullSpace::constant()});
  for (const Method method : all_methods) {
    if (!is_least_squares(method)) expect_solved(system, 25, {.method = method, .precond = amg});
  }
}

TEST(Solves, RepeatBitForBitAtAnyScale) {
  const Matrix a = diffusion(160, rough);
  const System<double> system(a);
  const std::int64_t iterations = expect_solved(system, 30).iterations;
  const auto first = system.x.to_vector();
  expect_solved(system, iterations);
  EXPECT_EQ(system.x.to_vector(), first);
  for (const double factor : {1e-300, 1e-250, 1e-200, 1e200, 1e250, 1e300, -1.0}) {
    const Report report =
        expect_solved(System<double>(reference::scale(factor, a)), iterations + 1);
    EXPECT_EQ(report.method, Method::cg);
  }
  expect_solved(System<double>(reference::scale(-1, a)), iterations + 3,
                {.method = Method::minres, .precond = amg});
}

TEST(Solves, AHugeMatrixTimesASmoothDirectionDoesNotOverflow) {
  constexpr std::int64_t n = 100'000;
  const auto scaled = [&](double factor) {
    return System<double>(reference::scale(factor, tridiagonal(n)), Vector(n, 1));
  };
  const linalg::SolverOptions options{.rtol = 1e-5, .precond_options = {.double_precision = true}};
  expect_solved(scaled(1e303), scaled(1).solve(options).iterations + 2, {.rtol = 1e-5});
}

// Scaling may hide a jump, so the default goes on past the tolerance to make sure of the error.
template <class T>
void expect_solved_with_margin(const System<T>& system, std::int64_t to_the_tolerance,
                               const linalg::SolverOptions& options = {}) {
  const Report report = expect_solved(system, 5 * to_the_tolerance / 2, options);
  const auto first = std::ranges::find_if(
      report.history, [](double residual) { return residual <= default_rtol<T>; });
  EXPECT_LE(first - report.history.begin(), to_the_tolerance) << report;
}

TEST(Solves, ScalingRowsOrColumnsChangesLittle) {
  for (const double decades : {0.3, 3.0}) {
    const auto factor = [=](std::int64_t i) { return std::pow(rough(i, 0), decades); };
    const auto scaled = [&](double of_rows, double of_columns) {
      return changed(gallery("poisson5", 110), [&](auto i, auto j, double value) {
        return value * (std::pow(factor(i), of_rows) * std::pow(factor(j), of_columns));
      });
    };
    const System<double> system = consistent(scaled(1, 1));
    expect_solved_with_margin(system, 20);
    expect_solved_with_margin(consistent<float>(scaled(1, 1)), 14);
    expect_solved(consistent(scaled(1, 0)), 12);
    expect_solved(consistent(scaled(0, 1)), 14);
    std::vector<double> smooth(system.b.size());
    for (std::int64_t i = 0; i < system.b.size(); ++i) smooth[i] = 1 / factor(i);
    expect_solved_with_margin(system, 27, {.near_null_space = asarray(smooth)});
  }
}

TEST(Solves, DividingByTheDiagonalDoesNotHideJumps) {
  const Matrix plain = diffusion(200, [](std::int64_t cell, int /*axis*/) {
    return cell / 200 % 100 > 50 && cell % 100 > 50 ? 1e4 : 1.0;
  });
  const Vector d = reference::diagonal(plain, 0);
  for (const bool of_rows : {true, false}) {
    const Matrix a = changed(
        plain, [&](auto i, auto j, double value) { return value / d[of_rows ? i : j].real(); });
    expect_solved_with_margin(consistent(a), 14);
  }
}

TEST(Solves, StiffInclusionsGetDoublePrecision) {
  const auto inclusions = [](std::int64_t cell, int /*axis*/) {
    return cell / 110 % 20 > 10 && cell % 110 % 20 > 10 ? 1e12 : 1.0;
  };
  expect_solved(consistent(neumann(110, inclusions)), 16, {.method = Method::cg});
  expect_solved(consistent(diffusion(110, inclusions)), 16, {.method = Method::cg});
}

TEST(Solves, RenumberingChangesLittle) {
  const auto a = sparse::gallery::poisson7(32);
  std::vector<std::int32_t> order(a.shape(0));
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  const std::int64_t usual = expect_solved(System<double>(to_reference(a)), 17).iterations;
  expect_solved(System<double>(to_reference(permute(a, asarray(order), asarray(order)))),
                usual + 2);
}

template <class T>
void expect_symmetric_cycle(const Matrix& a, const linalg::PrecondOptions& options,
                            double tolerance, const linalg::NullSpace& vectors = {}) {
  const linalg::Preconditioner<T> m(to_device<T>(a), amg, options, vectors);
  EXPECT_GE(m.hierarchy().levels.size(), 2U);
  Random random;
  const auto u = to_device<T>(random.vector(a.rows));
  const auto v = to_device<T>(random.vector(a.rows));
  const auto form = [&](const Array<T>& left, const Array<T>& right) {
    const Vector l = to_reference(left);
    return std::inner_product(l.begin(), l.end(), to_reference(m.matvec(right)).begin(), Complex())
        .real();
  };
  EXPECT_NEAR(form(u, v), form(v, u), tolerance * std::sqrt(form(u, u) * form(v, v)));
}

TEST(Solves, TheCycleIsSymmetricAndPositive) {
  for (const Matrix& a : {diffusion(30, rough), diffusion(300, rough), gallery("elasticity", 8)}) {
    expect_symmetric_cycle<double>(a, {.double_precision = true}, 1e-12);
    expect_symmetric_cycle<double>(a, {}, 1e-5);
    expect_symmetric_cycle<float>(a, {.smoother = linalg::Smoother::l1_jacobi, .sweeps = 3}, 1e-5);
  }
  expect_symmetric_cycle<double>(gallery("elasticity", 8), {.double_precision = true}, 1e-12,
                                 linalg::rigid_body_modes(grid_points(8)));
}

TEST(Solves, APreconditionerOfItsOwnTakesVectorsOfAnySize) {
  const System<double> system(gallery("poisson5", 60));
  const linalg::Preconditioner m(system.a, amg);
  const Vector usual = to_reference(m.matvec(system.b));
  for (const double factor : {0x1p-500, 0x1p500}) {
    EXPECT_EQ(to_reference((m.matvec(factor * system.b) / factor).eval()), usual);
  }
  EXPECT_LE(system.solve({.M = m}).iterations, 16);
}

// A solver's own cycle shares its vectors with CG, whereas one given as M is any operator.
TEST(Solves, CgTakesTheSameStepsInsideItsOwnCycle) {
  for (const Matrix& a : {gallery("poisson5", 9), diffusion(150, rough), gallery("fem15", 23),
                          gallery("elasticity", 9)}) {
    const System<double> own(a);
    const System<double> given(a);
    const Report inside = own.solve({.method = Method::cg, .precond = amg, .rtol = 1e-11});
    const Report outside = given.solve(
        {.method = Method::cg, .rtol = 1e-11, .M = linalg::Preconditioner(given.a, amg)});
    EXPECT_LE(own.true_residual(), 1e-11) << inside;
    EXPECT_LE(std::abs(inside.iterations - outside.iterations), 1) << a.rows;
    for (std::int64_t step = 1; step < std::min<std::int64_t>(outside.iterations - 1, 8); ++step) {
      EXPECT_NEAR(inside.history.at(step) / outside.history.at(step), 1, 1e-3) << a.rows;
    }

    const auto unpaused = own.x.to_vector();
    own.x.assign(0);
    own.solve({.method = Method::cg, .precond = amg, .rtol = 1e-11, .callback = [](const auto&) {
                 return true;
               }});
    EXPECT_EQ(own.x.to_vector(), unpaused);
  }
}

TEST(Solves, CgInsideItsOwnCycleMayStopAfterAnyStep) {
  // The rows are no multiple of four.
  const System<double> system(gallery("poisson5", 35));
  Solver<double> solver(system.a, {.method = Method::cg, .precond = amg, .rtol = 1e-13});
  for (std::int64_t steps = 9; steps >= 2; --steps) {
    system.x.assign(0);
    const Report report = solver.solve(system.b, system.x, {.maxiter = steps});
    EXPECT_NEAR(system.true_residual() / report.history.at(steps), 1, 1e-6) << steps;
  }
}

TEST(Solves, OneAsymmetricEntryRulesOutCg) {
  const Matrix symmetric = diffusion(130, rough);
  const auto method_with = [&](double change) {
    Matrix a = symmetric;
    a.data[a.data.size() - 2] *= change;
    const Report report = System<double>(a).solve({.maxiter = 0});
    EXPECT_EQ(report.precond, amg);
    return report.method;
  };
  EXPECT_EQ(method_with(1 + 1e-15), Method::cg);
  EXPECT_EQ(method_with(1 + 1e-9), Method::cg);
  EXPECT_EQ(method_with(1 + 1e-6), Method::bicgstab);
  EXPECT_EQ(method_with(0), Method::bicgstab);
}

TEST(Solves, RigidBodyModesCutTheIterations) {
  const System<double> system(gallery("elasticity", 16));
  const Array<double> modes = linalg::rigid_body_modes(grid_points(16) + 1e6);
  expect_solved(system, 24, {.near_null_space = modes});
  expect_solved(system, 48, {.near_null_space = modes(slice(), slice(3))});
  // Away from the clamped face they cost no force.
  const Array<double> forces = matmul(system.a, modes);
  EXPECT_LT(max(abs(forces(slice(3 * 16 * 16, none)))).item(), 1e-12);
  EXPECT_EQ(linalg::rigid_body_modes(asarray<float>({0, 0, 2, 4}).reshape({2, 2})).to_vector(),
            (std::vector<double>{1, 0, 2, 0, 1, -1, 1, 0, -2, 0, 1, 1}));
}

TEST(Solves, BlocksAreFoundWithoutTheirZeros) {
  const System<double> system(
      reference::without_zeros(changed(gallery("elasticity", 16), [](auto, auto, double v) {
        return std::abs(v) < 1e-14 ? 0 : v;
      })));
  expect_solved(system, 48, {.precond_options = {.block_size = 3}});
  expect_solved(system, 48);
  expect_solved(system, 26, {.near_null_space = linalg::rigid_body_modes(grid_points(16))});
  const Matrix held =
      reference::without_zeros(changed(gallery("elasticity", 16), [](auto i, auto j, double value) {
        return i >= 768 ? value : (i == j ? 1 : 0);
      }));
  expect_solved(System<double>(held), 36);
  const Matrix biharmonic = reference::matmul(gallery("poisson5", 102), gallery("poisson5", 102));
  EXPECT_EQ(Solver(to_device<double>(biharmonic)).hierarchy().block_size, 1);
  EXPECT_EQ(Solver(sparse::gallery::elasticity(16)).hierarchy().block_size, 3);
}

TEST(Singular, NeumannAndPeriodicProblemsNeedNoOptions) {
  for (const Matrix& a :
       {neumann(160), neumann(160, rough, true), reference::scale(-1, neumann(110))}) {
    const System<double> system = consistent(a);
    EXPECT_TRUE(contains(expect_solved(system, 28).choice, "the constant as a null vector"));
    EXPECT_NEAR(mean(system.x).item(), 0, 1e-12);
    expect_solved(consistent<float>(a), 18);

    system.b += 1;
    const Report report = system.solve();
    EXPECT_EQ(report.status, Status::inconsistent) << report;
    EXPECT_TRUE(report.adjustments.empty());
  }
}

TEST(Singular, DisconnectedPartsAreSolvedTogether) {
  std::vector<Matrix> parts{neumann(100, rough), gallery("poisson5", 40), neumann(30)};
  expect_solved(consistent(side_by_side(parts)), 28);
  // These collapse to single rows well above the last level.
  parts.insert(parts.end(), 400, neumann(3, rough));
  expect_solved(consistent(side_by_side(parts)), 28);
  expect_solved(consistent<float>(side_by_side(parts)), 18);
}

TEST(Singular, AShiftOrAnUpdateEndsTheNullSpace) {
  const Matrix a = neumann(110);
  const System<double> shifted(
      changed(a, [](auto i, auto j, double value) { return i == j ? value + 1e-6 : value; }));
  Solver solver(to_device<double>(a));
  solver.update(shifted.a);
  const Report report = solver.solve(shifted.b, shifted.x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.choice.find("null"), std::string::npos);

  const System<double> forgotten(a, Vector(a.rows, 1));
  Solver stale(forgotten.a);
  forgotten.a.data().assign(shifted.a.data());
  EXPECT_TRUE(stale.solve(forgotten.b, forgotten.x, {.rtol = 1e-6}).converged());
}

TEST(Boundary, PenaltyAndIdentityRowsNeedNoOptions) {
  constexpr std::int64_t n = 150;
  const auto is_fixed = [](std::int64_t i) { return i < n || i % n == 0; };
  for (const double sign : {1, -1}) {
    const Matrix free = reference::scale(sign, neumann(n));
    const auto expect_constant = [&](double diagonal, bool keeps_row, bool keeps_column) {
      const Matrix a = changed(free, [&](auto i, auto j, double value) {
        if (i == j) return is_fixed(i) ? diagonal : value;
        return (is_fixed(i) && !keeps_row) || (is_fixed(j) && !keeps_column) ? 0 : value;
      });
      const System<double> system(a, reference::multiply(a, Vector(a.rows, 300)));
      const Report report = expect_solved(system, 24);
      EXPECT_LT(max(abs(system.x - 300)).item(), 1e-3) << report;
    };
    for (const double penalty : {1e10, 1e30, 1e100}) expect_constant(sign * penalty, true, true);
    expect_constant(1, false, true);
    expect_constant(1, false, false);
  }
}

TEST(Boundary, APenaltyOnASmallSystem) {
  Matrix a = tridiagonal(41);
  a.data.front() += 1e30;
  a.data.back() += 1e30;
  Vector b(41);
  b.front() = b.back() = 3e32;
  const System<double> system(a, b);
  for (const std::int64_t coarsest : {1, 5, 200}) {
    expect_solved(system, 20, {.precond = amg, .precond_options = {.coarsest_rows = coarsest}});
    EXPECT_LT(max(abs(system.x - 300)).item(), 3e-4);
  }
}

TEST(Coarsening, ADiagonalMatrixIsOnlySmoothed) {
  std::vector<double> d(300'000);
  for (std::size_t i = 0; i < d.size(); ++i) d[i] = static_cast<double>(1 + i % 7);
  const auto a = sparse::eye(std::ssize(d));
  a.data().assign(asarray(d));
  const auto x = zeros<double>(a.shape(0));
  reset_peak_memory();
  const std::size_t before = memory_stats().bytes_in_use;
  Solver solver(a, {.precond = amg});
  EXPECT_TRUE(solver.solve(2 * a.data(), x).converged());
  EXPECT_LT(memory_stats().peak_bytes - before, 20 * x.nbytes());
  EXPECT_LT(max(abs(x - 2)).item(), 1e-6);
  EXPECT_TRUE(contains(to_string(solver.hierarchy()), "only smoothed"));
  EXPECT_TRUE(contains(Solver(a).solve(a.data(), x).choice, "strongly diagonally dominant"));
}

TEST(Coarsening, ARandomGraphDoesNotFillIn) {
  constexpr std::int64_t n = 30'000;
  Random random;
  std::vector<Triplet> edges{{0, 0, 1}};
  for (std::int64_t k = 0; k < 5 * n; ++k) {
    const std::int64_t i = k % n;
    const std::int64_t j = random.integer(0, n - 1);
    edges.insert(edges.end(), {{i, i, 1}, {j, j, 1}, {i, j, -1}, {j, i, -1}});
  }
  const System<double> system(reference::from_triplets(n, n, edges));
  expect_solved(system, 30);
  EXPECT_LT(Solver(system.a).hierarchy().operator_complexity(), 2);
}

TEST(Coarsening, TheHierarchyIsATable) {
  const linalg::Hierarchy hierarchy = Solver(sparse::gallery::poisson5(100)).hierarchy();
  ASSERT_GE(hierarchy.levels.size(), 3U);
  EXPECT_LE(hierarchy.levels.back().rows, 200);
  EXPECT_NEAR(hierarchy.operator_complexity(), 1.35, 0.1);
  EXPECT_GT(hierarchy.plan_bytes, 0U);
  EXPECT_TRUE(contains(to_string(hierarchy), "    0       10000       49600"));
  EXPECT_TRUE(Solver(sparse::gallery::poisson5(10)).hierarchy().levels.empty());
}

TEST(Solves, MultigridAsMKeepsItsSign) {
  const System<double> system(reference::scale(-1, gallery("poisson7", 20)));
  const Report own = system.solve({.method = Method::cg, .precond = Precond::amg});
  const linalg::Preconditioner m(system.a, Precond::amg);
  for (const Method method :
       {Method::cg, Method::fcg, Method::cg_single_reduction, Method::automatic}) {
    system.x.assign(0.0);
    const Report report = system.solve({.method = method, .M = m});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LE(system.true_residual(), 1e-8);
    EXPECT_LE(report.iterations, own.iterations * (method == Method::automatic ? 2 : 1) + 1)
        << report;
  }
}

}  // namespace
