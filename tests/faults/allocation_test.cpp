// The allocator fails at each allocation in turn.

#include <cusk/fft.hpp>
#include <cusk/io.hpp>
#include <cusk/linalg.hpp>

#include "bindings/callers.hpp"
#include "support/allocators.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Method;
using linalg::Precond;
namespace gallery = sparse::gallery;

using Work = std::function<Array<double>()>;

// `spared` is how many allocations the work may do without.
void expect_clean_failures(const Work& work, int spared = 0) {
  const std::vector<double> expected = work().to_vector();
  const MemoryStats before = memory_stats();
  work();
  const auto allocations =
      static_cast<std::int64_t>(memory_stats().allocations - before.allocations);
  ASSERT_GT(allocations, 0);
  for (std::int64_t failing = 0; failing < allocations; ++failing) {
    SCOPED_TRACE(testing::Message() << "allocation " << failing << " of " << allocations);
    AllocatorProbe probe;
    probe.fail_after(failing);
    try {
      ASSERT_EQ(work().to_vector(), expected);
      ASSERT_GE(--spared, 0) << "the failure went unnoticed";
    } catch (const OutOfMemoryError& error) {
      EXPECT_TRUE(contains(error.what(), "out of memory"));
    }
    ASSERT_EQ(probe.live_blocks(), 0);
    ASSERT_EQ(memory_stats().bytes_in_use, before.bytes_in_use);
    ASSERT_EQ(work().to_vector(), expected);
  }
}

Array<double> solved(linalg::Solver<double>& solver, std::int64_t rows) {
  Array<double> x = zeros<double>(rows);
  const linalg::Report report = solver.solve(gallery::rhs(rows), x);
  EXPECT_TRUE(report.converged()) << report;
  return x;
}

TEST(FailingAllocations, InASolve) {
  const auto a = gallery::poisson5(12);
  for (const auto& [method, precond] : {std::pair{Method::cg, Precond::amg},
                                        {Method::gmres, Precond::ilu0},
                                        {Method::minres, Precond::fsai},
                                        {Method::bicgstab, Precond::block_jacobi},
                                        {Method::idr, Precond::sgs},
                                        {Method::fcg, Precond::chebyshev},
                                        {Method::lsmr, Precond::jacobi},
                                        {Method::direct, Precond::none}}) {
    SCOPED_TRACE(testing::Message() << method << " with " << precond);
    const linalg::SolverOptions options{
        .method = method, .precond = precond, .precond_options = {.coarsest_rows = 30}};
    // Multigrid sets room aside for an update, if there is any.
    expect_clean_failures(
        [&] {
          linalg::Solver<double> solver(a, options);
          return solved(solver, 144);
        },
        precond == Precond::amg ? 16 : 0);
  }
}

// A stencil's adjoint reads A's values, and a mesh's is a copy.
TEST(FailingAllocations, InMakingAnAdjoint) {
  for (const auto& a : {gallery::poisson5(32), gallery::fem15(5)}) {
    expect_clean_failures([&] {
      linalg::Solver<double> solver(a, {.method = Method::lsqr});
      const Array<double> x = zeros<double>(a.shape(1));
      EXPECT_EQ(solver.solve(gallery::rhs(a.shape(0)), x, {.maxiter = 3}).iterations, 3);
      return x;
    });
  }
}

TEST(FailingAllocations, InASparseProduct) {
  for (const auto& a : {gallery::poisson7(6), gallery::powerlaw(2000)}) {
    expect_clean_failures([&] { return matmul(a, a).data(); });
    expect_clean_failures(
        [&] { return matmul(sparse::Packed<double>(a), gallery::rhs(a.shape(1))); });
  }
}

TEST(FailingAllocations, InATransform) {
  if (CUSK_FFTW == 0 && Device::current().is_cpu()) GTEST_SKIP() << "built without FFTW";
  const Array<double> x = gallery::rhs(360).reshape({6, 4, 15}).transpose();
  expect_clean_failures([&] { return fft::irfftn(fft::rfftn(x)); });
  expect_clean_failures([&] { return fft::idctn(fft::dctn(x)); });
}

TEST(FailingAllocations, InAFileRead) {
  const ScratchFolder folder;
  const auto a = gallery::poisson5(9);
  for (const char* name : {"a.h5", "a.npz", "a.mtx", "a.mtx.gz", "a.npy", "a.csv"}) {
    SCOPED_TRACE(name);
    const auto path = folder / name;
    io::save(path, a, {.compressed = io::has_names(io::format_for(path))});
    expect_clean_failures([&] { return io::load_csr(path).data(); });
    expect_clean_failures([&] { return io::load(path); });
  }
}

TEST(FailingAllocations, BehindTheCInterface) {
  const std::vector<int> rows{3, 1, 2, 1, 2, 3, 2, 2};
  const std::vector<int> columns{3, 1, 2, 2, 1, 2, 3, 2};
  const std::vector<double> values{2, 2, 1, -1, -1, -1, -1, 1};
  const auto check = [](cusk_status status) {
    if (status == CUSK_ERROR_OUT_OF_MEMORY) throw OutOfMemoryError(cusk_last_error());
    EXPECT_OK(status);
  };
  expect_clean_failures([&] {
    OwnedMatrix matrix;
    check(cusk_matrix_create_coo(&matrix.handle, 3, 3, described(rows), described(columns),
                                 described(values), 1));
    const OwnedSolver solver = solver_of(matrix);
    check(cusk_solver_set_option(solver, "method", "cg"));
    check(cusk_solver_set_up(solver));
    check(cusk_matrix_set_values(matrix, described(values)));
    std::vector<double> x(3);
    check(cusk_solver_solve(solver, described(std::vector{0.0, 0.0, 4.0}), described(x)));
    return asarray(x);
  });
}

// A time loop may catch the error and go on with the solver that it has.
TEST(FailingAllocations, LeaveASolverUsable) {
  const auto a = gallery::poisson5(12);
  const auto other = gallery::convdiff7(5);
  for (const Precond precond : {Precond::automatic, Precond::amg, Precond::ilu0}) {
    linalg::Solver<double> solver(a,
                                  {.precond = precond, .precond_options = {.coarsest_rows = 30}});
    int failures = 0;
    for (std::int64_t failing = 0, allocations = 1; failing < allocations; ++failing) {
      AllocatorProbe probe;
      const std::size_t before = memory_stats().allocations;
      if (failing > 0) probe.fail_after(failing - 1);
      try {
        solver.update(other);
        solved(solver, 125);
      } catch (const OutOfMemoryError&) {
        ++failures;
        solved(solver, 125);
      }
      probe.fail_after(-1);
      if (failing == 0) {
        allocations = static_cast<std::int64_t>(memory_stats().allocations - before) + 1;
      }
      solver.update(a);
      solved(solver, 144);
    }
    EXPECT_GT(failures, 10) << precond;
  }
}

}  // namespace
