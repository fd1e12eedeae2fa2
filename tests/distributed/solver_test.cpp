#include <numeric>

#include "distributed/ranks.hpp"
#include "ranks/communicator.hpp"

namespace {
std::int64_t collective_sums = 0;
}

// MPI's profiling interface lets a program stand in for a call.
int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  if (op == MPI_SUM) ++collective_sums;
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

namespace {

using namespace cusk;
using namespace support;

template <class T>
Matrix matrix_for(Method method) {
  const bool is_hermitian = is_cg(method) || method == Method::minres;
  return rescaled<T>(is_hermitian ? reference::gallery("poisson5", 11)
                                  : reference::gallery("convdiff7", 5));
}

// Without the entries that couple one rank's rows with another's.
Matrix own_blocks(const Matrix& a, const Group& group) {
  const auto rank = static_cast<double>(group.rank);
  const Vector owners = group.whole(Vector(group.share_of(a.rows).count, rank));
  std::vector<Triplet> kept = triplets_of(a);
  std::erase_if(kept,
                [&](const Triplet& entry) { return owners[entry.row] != owners[entry.column]; });
  return reference::from_triplets(a.rows, a.columns, kept);
}

template <class T>
struct Solvers : testing::Test {};
TYPED_TEST_SUITE(Solvers, Scalars);

TYPED_TEST(Solvers, EveryMethodTakesTheStepsOfOneProcess) {
  using T = TypeParam;
  on_groups([](const Group& group) {
    for (const Method method : all_methods) {
      for (const Precond precond : {Precond::none, Precond::jacobi}) {
        SCOPED_TRACE(to_string(method) + " " + to_string(precond));
        const System<T> serial(matrix_for<T>(method));
        const DistributedSystem<T> system(group, serial);
        linalg::SolverOptions options{.method = method,
                                      .precond = precond,
                                      .rtol = 10 * default_rtol<T>,
                                      .maxiter = 3,
                                      .restart = 12};
        // IDR divides by sums with random vectors, which may be small.
        const double rounding = method == Method::idr ? 20'000 : 1000;
        serial.solve(options);
        EXPECT_EQ(system.solve(options).iterations, 3);
        EXPECT_LE(reference::relative_error(group.whole(system.x), to_reference(serial.x)),
                  rounding * epsilon<T>);

        options.maxiter.reset();
        serial.x.assign(T(0));
        const auto usual = static_cast<double>(serial.solve(options).iterations);
        const Report report = system.solve(options);
        EXPECT_TRUE(report.converged()) << report;
        EXPECT_NEAR(static_cast<double>(report.iterations), usual, 0.15 * usual + 2);
        EXPECT_LE(system.true_residual(), *options.rtol);
        EXPECT_NEAR(report.relative_residual, system.true_residual(), 1e-5 * *options.rtol);
      }
    }
  });
}

TYPED_TEST(Solvers, LocalPreconditionersActAsBlockJacobi) {
  using T = TypeParam;
  on_groups([](const Group& group) {
    const System<T> serial(matrix_for<T>(Method::cg));
    const DistributedSystem<T> system(group, serial);
    const Matrix blocks = own_blocks(system.matrix, group);
    for (const auto& [precond, inverse] : {std::pair(Precond::ilu0, reference::ilu0(blocks)),
                                           std::pair(Precond::ic0, reference::ic0(blocks)),
                                           std::pair(Precond::fsai, reference::fsai(blocks))}) {
      const linalg::Preconditioner<T> m(system.a, precond);
      EXPECT_LE(reference::relative_error(group.whole(m.matvec(system.b)),
                                          reference::multiply(inverse, system.rhs)),
                200 * epsilon<T>)
          << precond;
    }
    for (const Precond precond : all_preconds) {
      EXPECT_TRUE(system.solve({.method = Method::cg, .precond = precond}).converged()) << precond;
      EXPECT_LE(system.true_residual(), default_rtol<T>);
    }
  });
}

TEST(Solvers, LeastSquaresTakeAnyShape) {
  on_groups([](const Group& group) {
    const auto tall = sparse::vstack({sparse::gallery::convdiff7(3), sparse::gallery::poisson7(3)});
    for (const Matrix& a : {to_reference(tall), to_reference(tall.transpose())}) {
      const DistributedSystem system(group, System<double>(a));
      for (const auto& [method, damp] :
           {std::pair(Method::lsqr, 0.0), std::pair(Method::lsmr, 0.7)}) {
        Solver<double> solver(system.a, {.method = method, .rtol = 1e-11, .damp = damp});
        for (const double factor : {1.0, 3.0}) {
          const auto changed = group.spread<double>(reference::scale(factor, a));
          solver.update(changed);
          system.x.assign(0);
          EXPECT_TRUE(solver.solve(system.b, system.x).converged());
          EXPECT_LE(reference::relative_error(
                        group.whole(system.x),
                        reference::least_squares(reference::scale(factor, a), system.rhs, damp)),
                    1e-8);
        }
      }
    }
  });
}

TEST(Solvers, WaitForSumsOnceForEachFusedStep) {
  on_groups(
      [](const Group& group) {
        const DistributedSystem system(group, System<double>(reference::gallery("poisson5", 30)));
        const auto ranks = detail::mpi::Communicator::of(group.comm);
        for (const auto& [method, each] : {std::pair(Method::cg_single_reduction, 1),
                                           std::pair(Method::cg, 2), std::pair(Method::gmres, 3)}) {
          const auto reductions = [&, chosen = method](int64_t steps) {
            const int64_t before = ranks->reductions();
            system.solve({.method = chosen, .precond = Precond::jacobi, .maxiter = steps});
            return ranks->reductions() - before;
          };
          EXPECT_EQ(reductions(20) - reductions(10), 10 * each) << method;
        }
      },
      2);
}

TEST(Solvers, SumByMpisCollectiveOnlyIfAsked) {
  on_groups(
      [](const Group& group) {
        const DistributedSystem system(group, System<double>(reference::gallery("poisson5", 30)));
        for (const Method method : {Method::cg, Method::bicgstab, Method::gmres}) {
          const int64_t before = collective_sums;
          const Report report = system.solve({.method = method, .restart = 50});
          EXPECT_TRUE(report.converged()) << report;
          EXPECT_EQ(collective_sums - before > report.iterations,
                    std::getenv("CUSK_MPI_ALLREDUCE") != nullptr);
        }
      },
      2);
}

TEST(Solvers, ServeAsPreconditioners) {
  on_groups([](const Group& group) {
    const DistributedSystem system(group, System<double>(reference::gallery("poisson5", 30)));
    const Report report =
        system.solve({.M = Solver<double>(system.a, {.method = Method::cg, .rtol = 1e-5})});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LE(report.iterations, 3);
    EXPECT_LE(system.true_residual(), 1e-8);
  });
}

TEST(Solvers, RepeatBitForBit) {
  on_groups([](const Group& group) {
    for (const std::string name : {"fem15", "convdiff7"}) {
      const auto solution = [&] {
        const DistributedSystem system(group, System<double>(gallery(name, 24)));
        const Report report = system.solve({.precond_options = {.gather_rows = 500}});
        EXPECT_EQ(report.precond, Precond::amg);
        EXPECT_EQ(to_string(report), group.shared(to_string(report)));
        return std::pair(system.x.to_vector(), report.history);
      };
      EXPECT_EQ(solution(), solution());
    }
  });
}

TEST(Solvers, ChooseByTheWholeMatrix) {
  on_groups(
      [](const Group& group) {
        // Only an entry between the last two ranks lacks its mirror image.
        Matrix a = tridiagonal(170, -1, 3, -1);
        const auto cut = static_cast<int64_t>(
            group.whole(Vector{static_cast<double>(group.share_of(170).first)}).back().real());
        a = changed(a,
                    [&](auto i, auto j, double value) { return i == cut && j < i ? -1.5 : value; });
        const DistributedSystem system(group, System<double>(a));
        EXPECT_EQ(system.solve().method, Method::gmres);
        EXPECT_LE(system.true_residual(), 1e-8);
        EXPECT_ERROR(linalg::LinAlgError,
                     "A[" + std::to_string(cut - 1) + ", " + std::to_string(cut) + "] is not",
                     system.solve({.precond = Precond::ic0}));

        // CG fails, and MINRES is next.
        const DistributedSystem indefinite(group, System<double>(tridiagonal(60, -1, 1.3, -1)));
        const Report report = indefinite.solve();
        EXPECT_TRUE(report.converged()) << report;
        EXPECT_EQ(report.method, Method::minres);
        EXPECT_EQ(report.attempts.size(), 1);
      },
      2);
}

TEST(Solvers, ProjectOutNullSpaces) {
  on_groups([](const Group& group) {
    const Matrix a = side_by_side({neumann(9, rough), neumann(7)});
    Vector first(a.rows);
    std::fill_n(first.begin(), 81, 1);
    DistributedSystem system(group, consistent(a));
    const auto both = ones<double>({system.a.rows().count, 2});
    both(slice(), 0) = part_of<double>(first, system.a.rows());
    const linalg::SolverOptions options{.method = Method::cg, .null_space = both};
    EXPECT_TRUE(system.solve(options).converged());
    EXPECT_LE(system.true_residual(), 1e-8);
    const Vector x = group.whole(system.x);
    EXPECT_LE(std::abs(std::accumulate(x.begin(), x.begin() + 81, Complex())), 1e-10);

    system.b = part_of<double>(first, system.a.rows());
    EXPECT_EQ(system.solve(options).status, Status::inconsistent);
  });
}

TEST(Solvers, MindPenaltyRowsOnOneRank) {
  on_groups([](const Group& group) {
    const Matrix a = changed(reference::gallery("poisson5", 12), [](auto i, auto j, double value) {
      return i == j && i < 12 ? 1e30 : value;
    });
    Vector b(144, 1);
    std::fill_n(b.begin(), 12, 2e30);
    const System<double> serial(a, b);
    serial.solve({.method = Method::cg, .rtol = 1e-12});
    const DistributedSystem system(group, serial);
    EXPECT_TRUE(system.solve({.method = Method::cg}).converged());
    EXPECT_LE(reference::relative_error(group.whole(system.x), to_reference(serial.x)), 1e-7);
  });
}

TEST(Solvers, OneRanksCallbackCancelsAll) {
  on_groups([](const Group& group) {
    const DistributedSystem system(group, System<double>(tridiagonal(500)));
    linalg::SolverOptions options{.method = Method::cg};
    if (group.is_last()) options.callback = [](linalg::Progress now) { return now.iterations < 5; };
    const Report report = system.solve(options);
    EXPECT_EQ(report.status, Status::cancelled);
    EXPECT_LT(report.iterations, 20);
  });
}

TEST(Solvers, FollowNewValuesAndPatternsAndTakeColumns) {
  on_groups([](const Group& group) {
    DistributedSystem system(group, System<double>(tridiagonal(80, -1, 2.5, -1)));
    Solver<double> solver(system.a, {.method = Method::gmres, .precond = Precond::ilu0});
    const auto expect_solved = [&](const Matrix& now) {
      system.matrix = now;
      const auto columns = zeros<double>({system.x.size(), 2});
      const Array<double> twice = broadcast_to(system.b(slice(), newaxis), columns.shape());
      EXPECT_TRUE(solver.solve(twice, columns).converged());
      system.x.assign(columns(slice(), 1));
      EXPECT_LE(system.true_residual(), 1e-8);
    };
    // The update is forgotten.
    const Matrix heavier = tridiagonal(80, -2, 7, -1);
    system.a.set_values(group.spread<double>(heavier).local_rows().data());
    expect_solved(heavier);

    // Only the first rank's ghosts change.
    const Matrix wrapped = reference::add(heavier, reference::from_triplets(80, 80, {{0, 79, -3}}));
    solver.update(group.spread<double>(wrapped));
    expect_solved(wrapped);
  });
}

// Refinement would mend the answer of a stale snapshot, so its steps are held to a new solver's.
TEST(Solvers, NoticeAnEntryThatHasMoved) {
  on_groups([](const Group& group) {
    const auto with_entry = [](std::int64_t column) {
      return reference::add(tridiagonal(80, -2, 7, -1),
                            reference::from_triplets(80, 80, {{0, column, -3}}));
    };
    const linalg::SolverOptions plain{.method = Method::gmres, .precond = Precond::none};
    Solver<double> solver(group.spread<double>(with_entry(79)), plain);
    // First the ghost changes under the same local pattern, and at last the pattern alone.
    for (const std::int64_t column : {78, 60, 40, 20, 3, 2}) {
      DistributedSystem system(group, System<double>(with_entry(column)));
      const auto fresh = Solver<double>(system.a, plain).solve(system.b, system.x.copy());
      solver.update(system.a);
      EXPECT_EQ(solver.solve(system.b, system.x).history, fresh.history);
      EXPECT_LE(system.true_residual(), 1e-8);
    }
  });
}

}  // namespace
