#include <thread>

#include "linalg/systems.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;

// Each method once, and each preconditioner.
std::vector<linalg::SolverOptions> every_part() {
  std::vector<linalg::SolverOptions> all{
      {.method = Method::lsmr, .precond = Precond::jacobi, .damp = 0.1}};
  all.push_back({.method = Method::direct});
  for (const Method method : all_methods) all.push_back({.method = method});
  for (const Precond precond : all_preconds) all.push_back({.precond = precond});
  return all;
}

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
  for (const linalg::SolverOptions& options : every_part()) {
    Solver solver(to_device<double>(tridiagonal(100, -1, 3, -1)), options);
    for (const Matrix& a :
         {rescaled<double>(tridiagonal(100, -1, 4, -1)), reference::gallery("poisson5", 10),
          arrow(3000), rescaled<double>(arrow(3000))}) {
      const System<double> system(a);
      solver.update(system.a);
      expect_as_if_new(solver, system, options);
    }
  }
}

TEST(Reuse, UpdateChoosesTheMethodAgain) {
  Solver solver(to_device<double>(tridiagonal(30)));
  for (const Matrix& a : {tridiagonal(30, -1, 4, -2), tridiagonal(30, 1, -3, 1), tridiagonal(30)}) {
    const System<double> system(a);
    solver.update(system.a);
    expect_as_if_new(solver, system);
  }
}

TEST(Reuse, UpdateCanKeepThePreconditioner) {
  const auto old = to_device<double>(tridiagonal(100));
  for (const Matrix& a : {rescaled<double>(tridiagonal(100)), reference::gallery("poisson5", 10)}) {
    for (const Precond kind : {Precond::ilu0, Precond::chebyshev, Precond::fsai}) {
      const System<double> system(a);
      Solver solver(old, {.method = Method::cg, .precond = kind});
      solver.update(system.a, {.keep_preconditioner = true});
      expect_as_if_new(solver, system,
                       {.method = Method::cg, .M = linalg::Preconditioner(old, kind)});
      solver.update(system.a);
      expect_as_if_new(solver, system, {.method = Method::cg, .precond = kind});
    }
  }
}

TEST(Reuse, AForgottenUpdateStillGivesTheRightAnswer) {
  for (const Matrix& a :
       {reference::gallery("poisson5", 12), reference::gallery("poisson5", 45), arrow(3000)}) {
    for (const double stale_factor : {0.3, 1.001, -1.0}) {
      const System<double> system(reference::scale(stale_factor, a));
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
  expect_as_if_new(solver, system, {.precond = Precond::jacobi});
  EXPECT_ERROR(linalg::LinAlgError, "row 0",
               solver.update(to_device<double>(tridiagonal(30, 1, 0, 1))));
  EXPECT_ERROR(linalg::LinAlgError, "row 0", solver.solve(system.b, system.x));
  solver.update(system.a);
  expect_as_if_new(solver, system, {.precond = Precond::jacobi});
}

TEST(Reuse, ATimeStepAsksTheDriverForNothing) {
  const System<double> system(reference::gallery("poisson7", 24));
  for (linalg::SolverOptions options : every_part()) {
    if (options.method == Method::direct) continue;
    // Multigrid has a test of its own.
    if (options.precond == Precond::automatic && !is_least_squares(options.method)) {
      options.precond = Precond::jacobi;
    }
    trim_memory();
    reset_peak_memory();
    Solver solver(system.a, options);
    solver.solve(system.b, system.x, {.maxiter = 5});
    // The first update's temporaries come on top of the method's vectors.
    system.a *= 1.5;
    solver.update(system.a);
    const Report report = solver.solve(system.b, system.x, {.maxiter = 5});
    const MemoryStats first = memory_stats();
    reset_peak_memory();
    system.a *= 1.5;
    solver.update(system.a);
    EXPECT_EQ(solver.solve(system.b, system.x, {.maxiter = 5}).iterations, 5);
    const MemoryStats second = memory_stats();
    // The CPU has no pool. There the peak shows whether one would have had to grow.
    EXPECT_TRUE(Device::current().is_cuda() ? second.driver_allocations == first.driver_allocations
                                            : second.peak_bytes <= first.peak_bytes)
        << report;
    EXPECT_EQ(second.bytes_in_use, first.bytes_in_use) << report;
    // The check of symmetry takes half a byte for each entry, and the columns' norms one vector.
    const std::size_t vectors = is_least_squares(options.method) ? 1 : 0;
    EXPECT_LT(second.peak_bytes - second.bytes_in_use, (2 * vectors + 1) * system.b.nbytes() / 2)
        << report;
  }
}

TEST(Reuse, RunningOutOfMemoryAnywhereGivesEverythingBack) {
  for (const auto& [a, precond] : {std::pair{tridiagonal(40), Precond::jacobi},
                                   {arrow(3000), Precond::none},
                                   {tridiagonal(40), Precond::ilu0},
                                   {tridiagonal(40), Precond::fsai}}) {
    const System<double> system(a);
    AllocatorProbe probe;
    std::int64_t failures = 0;
    for (bool solved = false; !solved;) {
      probe.fail_after(failures);
      system.x.assign(0);
      try {
        solved = system.solve({.precond = precond}).converged();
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
  ASSERT_TRUE(system.solve({.method = Method::cg}).converged());
  std::vector<std::vector<double>> solutions(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(solutions.size());
    for (auto& solution : solutions) {
      threads.emplace_back([&system, &solution] {
        const StreamScope own{Stream(system.a.device())};
        const auto x = zeros<double>(system.x.shape(), system.a.device());
        Solver(system.a, {.method = Method::cg}).solve(system.b, x);
        solution = x.to_vector();
      });
    }
  }
  for (const auto& solution : solutions) EXPECT_EQ(solution, system.x.to_vector());
}

}  // namespace
