#include <thread>

#include "linalg/systems.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Precond;
using linalg::Report;
using linalg::Solver;

// Solves from zero, and expects just what a new solver gives.
void expect_as_if_new(Solver<double>& solver, const System<double>& system,
                      const linalg::SolverOptions& options = {}) {
  system.x.assign(0);
  const Report fresh = system.solve(options);
  const auto expected = system.x.to_vector();
  system.x.assign(0);
  const Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.iterations, fresh.iterations);
  EXPECT_EQ(system.x.to_vector(), expected);
}

TEST(Reuse, UpdateTakesNewValuesPatternsAndSizes) {
  for (const Precond precond : {Precond::automatic, Precond::none}) {
    Solver solver(to_device<double>(tridiagonal(100)), {.precond = precond});
    for (const Matrix& a : {rescaled<double>(tridiagonal(100)), reference::gallery("poisson5", 10),
                            arrow(3000), rescaled<double>(arrow(3000))}) {
      const System<double> system(a);
      solver.update(system.a);
      expect_as_if_new(solver, system, {.precond = precond});
    }
  }
}

TEST(Reuse, AForgottenUpdateStillGivesTheRightAnswer) {
  for (const Matrix& a : {reference::gallery("poisson5", 12), arrow(3000)}) {
    for (const double stale_factor : {0.3, 1.001, -1.0}) {
      const System<double> system(scaled(a, stale_factor));
      Solver solver(system.a);
      system.a.data().assign(to_device<double>(a.data));
      const Report report = solver.solve(system.b, system.x);
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_LE(system.true_residual(), 1e-8);
    }
  }
}

TEST(Reuse, AStaleMatrixDoesNotUseUpTheIterations) {
  const System<double> system(tridiagonal(2000));
  Solver solver(system.a, {.maxiter = 100});
  system.a.data().assign(to_device<double>(tridiagonal(2000, -1, 4, -1).data));
  const Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(system.true_residual(), 1e-8);
}

TEST(Reuse, ASolverOutlivesItsMatrixAndAFailedUpdate) {
  const System<double> system(tridiagonal(30));
  Solver first(system.a.copy(), {.precond = Precond::jacobi});
  Solver solver = std::move(first);
  expect_as_if_new(solver, system);
  EXPECT_ERROR(linalg::LinAlgError, "row 0",
               solver.update(to_device<double>(tridiagonal(30, 1, 0, 1))));
  EXPECT_ERROR(linalg::LinAlgError, "row 0", solver.solve(system.b, system.x));
  solver.update(system.a);
  expect_as_if_new(solver, system);
}

TEST(Reuse, ATimeStepAsksTheDriverForNothing) {
  const System<double> system(reference::gallery("poisson7", 24));
  Solver solver(system.a);
  const auto step = [&] {
    solver.update(system.a);
    system.x.assign(0);
    EXPECT_TRUE(solver.solve(system.b, system.x).converged());
    return memory_stats();
  };
  const MemoryStats first = step();
  reset_peak_memory();
  const MemoryStats second = step();
  EXPECT_EQ(second.driver_allocations, first.driver_allocations);
  EXPECT_EQ(second.bytes_in_use, first.bytes_in_use);
  EXPECT_LT(second.peak_bytes - second.bytes_in_use, system.b.nbytes() / 4);
}

TEST(Reuse, RunningOutOfMemoryAnywhereGivesEverythingBack) {
  for (const Matrix& a : {tridiagonal(40), arrow(3000)}) {
    const System<double> system(a);
    AllocatorProbe probe;
    std::int64_t failures = 0;
    for (bool solved = false; !solved;) {
      probe.fail_after(failures);
      system.x.assign(0);
      try {
        solved = system.solve().converged();
        ASSERT_TRUE(solved);
      } catch (const OutOfMemoryError&) {
        ++failures;
      }
      ASSERT_EQ(probe.live_blocks(), 0) << "after failure " << failures;
    }
    EXPECT_GT(failures, 10);
  }
}

TEST(Reuse, ThreadsWithTheirOwnSolversGetTheSameBits) {
  const System<double> system(reference::gallery("poisson7", 12));
  ASSERT_TRUE(system.solve().converged());
  std::vector<std::vector<double>> solutions(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(solutions.size());
    for (auto& solution : solutions) {
      threads.emplace_back([&system, &solution] {
        const StreamScope own{Stream(system.a.device())};
        const auto x = zeros<double>(system.x.shape(), system.a.device());
        Solver(system.a).solve(system.b, x);
        solution = x.to_vector();
      });
    }
  }
  for (const auto& solution : solutions) EXPECT_EQ(solution, system.x.to_vector());
}

}  // namespace
