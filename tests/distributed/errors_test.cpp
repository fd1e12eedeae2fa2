// Each fault is on one rank, and each check on all.

#include "distributed/ranks.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;

TEST(Errors, NameRangesThatDoNotTile) {
  on_groups(
      [](const Group& group) {
        const int64_t n = int64_t{3} * group.size;
        const int64_t first = int64_t{3} * group.rank;
        const auto rows = sparse::eye<double>(3, n);
        const std::string last = "rank " + std::to_string(group.size - 1);
        const auto shifted = [&](int by) {
          return Spread<double>(group.comm, first + (group.is_last() ? by : 0), rows);
        };
        EXPECT_ERROR(ValueError, last + "'s rows start at", shifted(-1));
        EXPECT_ERROR(ValueError, "overlap", shifted(-1));
        EXPECT_ERROR(ValueError, "leave a gap", shifted(2));
        EXPECT_ERROR(ValueError, "the number of columns must be the same on all ranks",
                     Spread<double>(group.comm, first, sparse::eye<double>(3, n + group.rank)));
        EXPECT_ERROR(ValueError, "the ranks take",
                     Spread<double>(group.comm, first, sparse::eye<double>(3, 100),
                                    {.columns = Range{first, 3}}));
        EXPECT_ERROR(ValueError, "float32",
                     group.is_last() ? Spread<float>(group.comm, first, rows.astype<float>()).nnz()
                                     : shifted(0).nnz());
      },
      2);
  EXPECT_ERROR(ValueError, "MPI_COMM_NULL",
               Spread<double>(MPI_COMM_NULL, 0, sparse::eye<double>(3)));
}

TEST(Errors, NameTheRankWithABadArray) {
  on_groups(
      [](const Group& group) {
        const std::string on_last = "on rank " + std::to_string(group.size - 1) + ": ";
        const auto column = asarray<int64_t>({group.is_last() ? group.size : group.rank});
        EXPECT_ERROR(IndexError,
                     on_last + "indices[0] = " + std::to_string(group.size) + " is out of range",
                     Spread<double>(group.comm, group.rank, {1, group.size},
                                    asarray<int32_t>({0, 1}), column, ones<double>(1)));

        const DistributedSystem system(group, System<double>(tridiagonal(50)));
        const auto longer = ones<double>(system.b.size() + (group.is_last() ? 1 : 0));
        EXPECT_ERROR(ShapeError, on_last + "x has shape", matmul(system.a, longer));
        EXPECT_ERROR(ShapeError, on_last + "b has shape",
                     Solver<double>(system.a).solve(longer, system.x));
        EXPECT_ERROR(ShapeError, on_last + "values has shape",
                     system.a.set_values(
                         zeros<double>(system.a.local_rows().nnz() + (group.is_last() ? 1 : 0))));
        EXPECT_TRUE(system.solve().converged());
        EXPECT_LE(system.true_residual(), 1e-8);
      },
      2);
}

TEST(Errors, NameOptionsThatDiffer) {
  on_groups(
      [](const Group& group) {
        const DistributedSystem system(group, System<double>(tridiagonal(50)));
        const bool is_odd = group.is_last();
        const std::string last = "rank " + std::to_string(group.size - 1);
        EXPECT_ERROR(ValueError, "rank 0 has the defaults and " + last + " has method=gmres",
                     system.solve({.method = is_odd ? Method::gmres : Method::automatic}));
        EXPECT_ERROR(ValueError, "null_space=a vector",
                     system.solve({.null_space = is_odd ? system.b : linalg::NullSpace()}));
        EXPECT_ERROR(ValueError, "on " + last + ": rtol must be",
                     system.solve({.rtol = is_odd ? -1 : 1e-8}));
        EXPECT_ERROR(
            ValueError, "precond=sgs",
            linalg::Preconditioner<double>(system.a, is_odd ? Precond::sgs : Precond::amg));

        Solver<double> solver(system.a);
        EXPECT_ERROR(ValueError, "maxiter=7",
                     solver.solve(system.b, system.x, {.maxiter = is_odd ? 7 : 9}));
        EXPECT_ERROR(ValueError, "keep_preconditioner=true",
                     solver.update(system.a, {.keep_preconditioner = is_odd}));
        EXPECT_TRUE(solver.solve(system.b, system.x).converged());
      },
      2);
}

TEST(Errors, NameEntriesByTheirPlaceInTheWhole) {
  on_groups([](const Group& group) {
    const auto broken = [&](int64_t column, double by) {
      return DistributedSystem(
          group, System<double>(changed(tridiagonal(50), [&](auto i, auto j, double value) {
            return i == 48 && j == column ? by : value;
          })));
    };
    EXPECT_TRUE(contains(broken(47, not_a_number).solve({.method = Method::gmres}).reason,
                         "A[48, 47] is NaN"));
    EXPECT_ERROR(linalg::LinAlgError, "row 48", broken(48, 0).solve({.precond = Precond::amg}));
    const auto sound = broken(48, 2);
    if (group.is_last()) sound.b(-1) = infinity;
    EXPECT_TRUE(contains(sound.solve({.method = Method::cg}).reason, "b[49] is NaN"));
  });
}

TEST(Errors, RefuseWhatNeedsOneProcess) {
  on_groups(
      [](const Group& group) {
        const DistributedSystem system(group, System<double>(tridiagonal(50)));
        const LinearOperator<double> a = system.a;
        EXPECT_ERROR(ValueError, "distributed over ranks",
                     system.solve({.method = Method::direct}));
        EXPECT_ERROR(ValueError, "distributed over ranks", linalg::SparseLu<double>{a});
        EXPECT_ERROR(ValueError, "distributed over ranks", linalg::eigsh(a, 1));
        EXPECT_ERROR(ValueError, "distributed over ranks", linalg::svds(a, 1));
        EXPECT_ERROR(ValueError, "distributed over ranks", linalg::lobpcg(a, system.b));
        EXPECT_ERROR(ValueError, "distributed over ranks", linalg::expm_multiply(a, system.b));
        EXPECT_ERROR(ValueError, "distributed over ranks", linalg::onenormest(a));
      },
      2);
}

TEST(Errors, OfTheUsersCodeReachAllRanks) {
  on_groups(
      [](const Group& group) {
        const DistributedSystem system(group, System<double>(tridiagonal(200)));
        int calls = 0;
        const auto smooth = [&](const Array<const double>& r, Array<double>& z) {
          if (group.is_last() && ++calls == 9) throw std::logic_error("mine");
          matmul(system.a, r, z);
          z.assign(r);
        };
        const LinearOperator<double> m({system.b.size(), system.b.size()}, smooth);
        Solver<double> solver(system.a, {.M = m});
        if (group.is_last()) {
          EXPECT_ERROR(std::logic_error, "mine", solver.solve(system.b, system.x));
        } else {
          EXPECT_ERROR(Error, ": mine", solver.solve(system.b, system.x));
        }
        EXPECT_TRUE(solver.solve(system.b, system.x).converged());

        EXPECT_ERROR(IndexError, "on rank 0: ", distributed::together(group.comm, [&] {
                       if (group.rank == 0) ones<double>(2)(5);
                       system.solve();
                     }));
      },
      2);
}

// GMRES stalls, and incomplete factors then fail on the last rank alone.
TEST(Errors, OfOneRanksSetUpMoveAllToTheNextMethod) {
  on_groups(
      [](const Group& group) {
        std::vector<Triplet> all{
            {1798, 1798, 1}, {1798, 1799, 1}, {1799, 1798, 1}, {1799, 1799, 1}};
        for (int64_t i = 0; i < 1798; ++i) {
          all.insert(all.end(), {{i, i, 1e-3}, {i, (i + 1) % 1798, 1}});
        }
        const DistributedSystem system(group,
                                       System<double>(reference::from_triplets(1800, 1800, all)));
        const Report report = system.solve({.maxiter = 700});
        EXPECT_FALSE(report.converged());
        EXPECT_TRUE(contains(to_string(report), "ilu0 cannot use the pivot"));
        EXPECT_EQ(to_string(report), group.shared(to_string(report)));
      },
      2);
}

// The solver outlives each failure, and so must recover from it.
TEST(Errors, RunningOutOfMemoryAnywhereReachesAllRanks) {
  on_groups(
      [](const Group& group) {
        const DistributedSystem system(group, System<double>(gallery("convdiff7", 7)));
        const auto rows = system.a.local_rows();
        AllocatorProbe probe;
        const linalg::SolverOptions options{
            .precond = Precond::amg,
            .rtol = 1e-3,
            .precond_options = {.coarsest_rows = 12, .gather_rows = 0}};
        for (const int victim : {0, group.size - 1}) {
          std::optional<Solver<double>> solver(std::in_place, system.a, options);
          int64_t failures = 0;
          for (bool is_done = false; !is_done;) {
            if (group.rank == victim) {
              probe.fail_after(Device::current().is_cpu() ? failures : 23 * failures);
            }
            try {
              solver->update(Spread<double>(group.comm, system.a.rows().first, rows));
              matmul(system.a, system.b);
              system.x.assign(0);
              is_done = solver->solve(system.b, system.x).converged();
              EXPECT_TRUE(is_done);
              break;
            } catch (const OutOfMemoryError& error) {
              EXPECT_TRUE(contains(error.what(), "on rank " + std::to_string(victim)));
              ++failures;
            }
          }
          probe.fail_after(-1);
          EXPECT_GT(failures, 10);
          EXPECT_LE(system.true_residual(), 1e-3);
          solver.reset();
          EXPECT_EQ(probe.live_blocks(), 0);
        }
      },
      3);
}

}  // namespace
