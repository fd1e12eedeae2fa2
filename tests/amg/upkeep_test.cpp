// Updates, failures and bad input.

#include "amg/systems.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;

constexpr auto amg = Precond::amg;

Report solve_from_zero(Solver<double>& solver, const System<double>& system) {
  system.x.assign(0);
  Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(system.true_residual(), 1.001e-8);
  return report;
}

std::vector<std::pair<Matrix, linalg::SolverOptions>> systems_to_update() {
  const linalg::SolverOptions with_modes{.near_null_space =
                                             linalg::rigid_body_modes(grid_points(16))};
  return {{gallery("jumps7", 40), {}},
          {gallery("convdiff7", 30), {}},
          {gallery("elasticity", 16), {}},
          {gallery("elasticity", 16), with_modes}};
}

TEST(Update, RedoesTheNumbersInPlace) {
  for (const auto& [a, options] : systems_to_update()) {
    const System<double> system(a);
    Solver solver(system.a, options);
    const Report first = solve_from_zero(solver, system);
    const MemoryStats before = memory_stats();
    system.a.data() *= 1024;
    solver.update(system.a);
    const Report second = solve_from_zero(solver, system);
    EXPECT_LE(std::abs(second.iterations - first.iterations), 1);
    EXPECT_NEAR(second.history.at(2) / first.history.at(2), 1, 1e-3);
    EXPECT_EQ(solver.hierarchy().levels.front().aggregation_ms, 0);
    EXPECT_EQ(memory_stats().bytes_in_use, before.bytes_in_use);
  }
}

TEST(Update, AsksTheDriverForNothingAfterTheFirst) {
  if (Device::current().is_cpu()) GTEST_SKIP() << "only a GPU has a pool";
  for (const auto& [a, options] : systems_to_update()) {
    const System<double> system(a);
    Solver solver(system.a, options);
    solve_from_zero(solver, system);
    system.a.data() *= 2;
    solver.update(system.a);
    solve_from_zero(solver, system);
    const MemoryStats before = memory_stats();
    system.a.data() *= 1024;
    solver.update(system.a);
    solve_from_zero(solver, system);
    EXPECT_EQ(memory_stats().driver_allocations, before.driver_allocations);
  }
}

TEST(Update, FollowsValuesThatDrift) {
  Solver solver(to_device<double>(diffusion(160, rough)));
  const System<double> later(diffusion(160, [](std::int64_t cell, int axis) {
    return rough(cell, axis) * std::exp(static_cast<double>(cell) / 5000);
  }));
  solver.update(later.a);
  EXPECT_LE(solve_from_zero(solver, later).iterations, expect_solved(later, 32).iterations + 3);
}

TEST(Update, SetsUpAnewOnceIterationsHaveGrown) {
  const auto along = [](int strong) {
    return diffusion(110, [strong](std::int64_t, int axis) { return axis == strong ? 1 : 0.01; });
  };
  const System<double> first(along(0));
  const System<double> turned(along(1));
  for (const double factor : {1.5, infinity}) {
    Solver solver(first.a, {.precond_options = {.rebuild_factor = factor}});
    const std::int64_t usual = solve_from_zero(solver, first).iterations;
    solver.update(turned.a);
    const std::int64_t aged = solve_from_zero(solver, turned).iterations;
    EXPECT_GT(aged, 2 * usual);
    solver.update(turned.a);
    const Report report = solve_from_zero(solver, turned);
    EXPECT_EQ(report.iterations, factor < 2 ? expect_solved(turned, 30).iterations : aged);
    EXPECT_EQ(to_string(report).find("set up anew") != std::string::npos, factor < 2);
    EXPECT_TRUE(solve_from_zero(solver, turned).adjustments.empty());
  }
}

TEST(Update, DoesNotTakeAnAgedPaceForTheFirst) {
  const System<double> turned(
      diffusion(110, [](std::int64_t, int axis) { return axis == 0 ? 1 : 1e-3; }));
  Solver solver(to_device<double>(diffusion(110, nullptr)));
  solver.update(turned.a);
  const std::int64_t aged = solve_from_zero(solver, turned).iterations;
  solver.update(turned.a);
  EXPECT_LT(3 * solve_from_zero(solver, turned).iterations, aged);
}

TEST(Update, FollowsALongerTimeStep) {
  const System<double> system(gallery("poisson5", 110));
  const auto shifted = system.a + 4.0 * sparse::eye(system.a.shape(0));
  linalg::Preconditioner m(shifted, amg);
  m.update(system.a);
  const Report report = system.solve({.maxiter = 30, .M = m});
  EXPECT_TRUE(report.converged()) << report;
  Solver solver(shifted);
  solver.update(system.a);
  EXPECT_TRUE(solve_from_zero(solver, system).adjustments.empty());
}

TEST(Failure, ABOutsideTheRangeDoesNotTurnMultigridOff) {
  const Matrix a =
      changed(neumann(110), [](auto i, auto, double value) { return value * rough(i, 0); });
  const System<double> system = consistent(a);
  Solver solver(system.a);
  const Report failed = solver.solve(ones<double>(a.rows), system.x, {.maxiter = 1500});
  EXPECT_FALSE(failed.converged());
  const Report report = solve_from_zero(solver, system);
  EXPECT_EQ(report.precond, amg) << failed;
  EXPECT_LE(report.iterations, 14);
}

TEST(Failure, AToleranceBelowRoundingIsNotBlamedOnTheCycle) {
  const System<double> system(gallery("poisson5", 110));
  const Report report = system.solve({.precond = amg, .rtol = 1e-20});
  EXPECT_EQ(report.status, linalg::Status::stagnated) << report;
  EXPECT_TRUE(report.adjustments.empty()) << report;
  EXPECT_LE(system.true_residual(), 1e-10);
}

TEST(Update, NoticesAnotherPatternAlsoAfterKeepingTheOldCycle) {
  const System<double> first(gallery("poisson5", 125));
  const System<double> second(gallery("poisson7", 25));
  Solver solver(first.a);
  linalg::Preconditioner m(first.a, amg);
  solver.update(second.a, {.keep_preconditioner = true});
  solver.update(second.a);
  m.update(second.a);
  EXPECT_EQ(solve_from_zero(solver, second).history, expect_solved(second, 17).history);
  EXPECT_EQ(m.hierarchy().levels.front().entries, second.a.nnz());
}

TEST(Failure, ADivergingCycleIsStrengthened) {
  // The estimate of the spectrum misses the pair, whose largest eigenvalue is far above the rest.
  const System<double> system(
      side_by_side({gallery("poisson27", 24), tridiagonal(2, 0.99, 1, 0.99)}));
  Solver solver(system.a);
  const Report report = solve_from_zero(solver, system);
  EXPECT_TRUE(contains(to_string(report), "diverged or stalled, so it was strengthened"));
  EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
  const Report again = solve_from_zero(solver, system);
  EXPECT_TRUE(again.adjustments.empty());
  EXPECT_LE(again.iterations, report.iterations);

  system.x.assign(0);
  EXPECT_EQ(system.solve({.maxiter = report.iterations - 2}).iterations, report.iterations - 2);
}

TEST(Failure, AnOldCycleThatDivergesIsSetUpAnew) {
  const Matrix a = gallery("poisson27", 24);
  // Only the couplings along one axis are left, and with them the spectrum reaches nearly 2.
  const System<double> lines(changed(a, [](auto i, auto j, double value) {
    return i == j ? 2.1 : (std::abs(i - j) == 1 ? value : 0);
  }));
  Solver solver(to_device<double>(a));
  solver.update(lines.a);
  EXPECT_TRUE(
      contains(to_string(solve_from_zero(solver, lines)), "set up anew for A's present values"));
}

TEST(Failure, TheDefaultGoesOnWithoutACycleThatKeepsFailing) {
  const System<double> system(changed(gallery("poisson5", 110), [](auto i, auto j, double value) {
    return i == j ? 2.5 : value + (j > i ? 0.01 : -0.01);
  }));
  const Report report = system.solve({.method = Method::gmres, .maxiter = 2000});
  EXPECT_TRUE(contains(report.reason, "limit of 2000"));
  EXPECT_EQ(report.precond, Precond::jacobi) << report;
  EXPECT_TRUE(contains(to_string(report), "the solve went on without it"));
  EXPECT_NEAR(report.relative_residual, system.true_residual(), 1e-10);
  EXPECT_EQ(system.solve({.precond = amg, .maxiter = 300}).precond, amg);
  EXPECT_EQ(system.solve().method, Method::direct);
  EXPECT_LE(system.true_residual(), 1e-8);
}

TEST(Failure, AnIndefiniteMatrixEndsWithAStatus) {
  const System<double> system(changed(
      gallery("poisson5", 110), [](auto i, auto j, double value) { return i == j ? 3.5 : value; }));
  for (const Precond precond : {Precond::automatic, amg}) {
    const Report report = system.solve({.method = Method::cg, .precond = precond});
    EXPECT_EQ(report.status, Status::not_positive_definite) << report;
    EXPECT_LE(system.true_residual(), 1);
  }
}

TEST(Failure, BadEntriesAreNamedByRow) {
  const auto with = [](std::int64_t column, double bad) {
    return System<double>(changed(gallery("poisson5", 110), [=](auto i, auto j, double value) {
      return i == 777 && j == column ? bad : value;
    }));
  };
  EXPECT_ERROR(linalg::LinAlgError, "row 777: its diagonal entry is zero",
               with(777, 0).solve({.precond = amg}));
  for (const double bad : {not_a_number, infinity}) {
    EXPECT_ERROR(linalg::LinAlgError, "row 777: it holds a NaN",
                 with(778, bad).solve({.precond = amg}));
    EXPECT_TRUE(contains(with(778, bad).solve().reason, "A[777, 778] is NaN or infinite"));
  }
}

TEST(Failure, BadOptionsAreNamed) {
  const System<double> system(gallery("poisson5", 10));
  const auto with = [&](const linalg::PrecondOptions& options) {
    system.solve({.precond = amg, .precond_options = options});
  };
  const auto with_vectors = [&](const linalg::NullSpace& vectors) {
    system.solve({.precond = amg, .near_null_space = vectors});
  };
  EXPECT_ERROR(ShapeError, "near_null_space has shape (99,)", with_vectors(ones<double>(99)));
  EXPECT_ERROR(ShapeError, "up to 12", with_vectors(ones<double>({100, 13})));
  EXPECT_ERROR(ValueError, "vector 1 of near_null_space is zero, or depends",
               with_vectors(ones<double>({100, 2})));
  EXPECT_ERROR(ValueError, "NaN", with_vectors(not_a_number * ones<double>(100)));
  EXPECT_ERROR(ShapeError, "block_size is 3, which does not divide", with({.block_size = 3}));
  EXPECT_ERROR(ValueError, "sweeps", with({.sweeps = 0}));
  EXPECT_ERROR(ValueError, "strength", with({.strength = not_a_number}));
  EXPECT_ERROR(ValueError, "coarsest_rows", with({.coarsest_rows = 2001}));
  EXPECT_ERROR(ValueError, "rebuild_factor", with({.rebuild_factor = 0.5}));
  EXPECT_ERROR(ShapeError, "2 or 3 columns", linalg::rigid_body_modes(ones<double>({3, 10})));
}

TEST(Failure, RunningOutOfMemoryGivesEverythingBack) {
  {
    const auto a = sparse::gallery::poisson7(160);
    const std::size_t before = memory_stats().bytes_in_use;
    set_memory_limit(Device::current(), before + (std::size_t{32} << 20));
    EXPECT_THROW(Solver(a, {.precond = amg}), OutOfMemoryError);
    EXPECT_EQ(memory_stats().bytes_in_use, before);
  }
  const System<double> small(tridiagonal(5), {0, 0, 0, 0, 6});
  EXPECT_TRUE(small.solve({.precond = amg}).converged());
  EXPECT_LT(reference::relative_error(to_reference(small.x), {1, 2, 3, 4, 5}), 1e-8);
  set_memory_limit(Device::current(), std::nullopt);
}

TEST(Failure, AnyAllocationMayFail) {
  const System<double> system(gallery("poisson5", 20));
  const linalg::SolverOptions options{.precond = amg, .precond_options = {.coarsest_rows = 20}};
  AllocatorProbe probe;
  int failures = 0;
  for (int in_a_row = 0; in_a_row < 3;) {
    probe.fail_after(failures++);
    try {
      Solver solver(system.a, options);
      system.a.data() *= failures % 2 == 0 ? 2 : 0.5;
      solver.update(system.a);
      ++in_a_row;
    } catch (const OutOfMemoryError&) {
      in_a_row = 0;
    }
    ASSERT_EQ(probe.live_blocks(), 0);
  }
  EXPECT_GT(failures, 100);
}

}  // namespace
