#include <numeric>

#include "distributed/ranks.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::SolverOptions;

// So that at least two levels stay spread.
SolverOptions with_cycle() {
  return {.precond = Precond::amg, .precond_options = {.coarsest_rows = 60, .gather_rows = 0}};
}

template <class T>
void expect_like_one_process(const DistributedSystem<T>& system, const Report& serial,
                             const SolverOptions& options) {
  const Report report = system.solve(options);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.method, serial.method);
  EXPECT_TRUE(report.adjustments.empty()) << report;
  EXPECT_LE(report.iterations, serial.iterations + std::max<int64_t>(serial.iterations / 4, 2));
  EXPECT_LE(system.true_residual(), default_rtol<T>);
}

template <class T>
void expect_like_one_process(const System<T>& serial, const SolverOptions& options,
                             int64_t unit = 1) {
  const Report usual = expect_solved(serial, 100, options);
  on_groups(
      [&](const Group& group) {
        expect_like_one_process(DistributedSystem(group, serial, unit), usual, options);
      },
      2);
}

TEST(Multigrid, TakesTheIterationsOfOneProcess) {
  for (const auto& [name, n] : {std::pair("poisson7", 26),
                                {"fem15", 22},
                                {"aniso5", 120},
                                {"jumps7", 24},
                                {"convdiff7", 24},
                                {"poisson27", 16}}) {
    SCOPED_TRACE(name);
    expect_like_one_process(System<double>(gallery(name, n)), with_cycle());
  }
  expect_like_one_process(System<float>(gallery("poisson7", 16)), with_cycle());
  expect_like_one_process(System<double>(reference::scale(-1, gallery("poisson7", 16))),
                          with_cycle());
}

TEST(Multigrid, TakesEachOption) {
  const System<double> serial(diffusion(70, rough));
  for (const auto& [name, value] : {std::pair("smoother", "l1-jacobi"),
                                    {"sweeps", "3"},
                                    {"double_precision", "true"},
                                    {"gather_rows", "100000"}}) {
    SCOPED_TRACE(name);
    SolverOptions options = with_cycle();
    linalg::set_option(options, name, value);
    expect_like_one_process(serial, options);
  }
}

TEST(Multigrid, UndoesAScalingOfTheUnknowns) {
  const auto factor = [](int64_t i) { return rough(i, 0); };
  const Matrix a = changed(gallery("poisson5", 70), [&](auto i, auto j, double value) {
    return value * (factor(i) * factor(j));
  });
  expect_like_one_process(System<double>(a), with_cycle());
}

// Some rows are coupled strongly to one that lies far away, on another rank.
TEST(Multigrid, LeavesStrongLinksThatAreCutToTheNextLevel) {
  constexpr int64_t n = 900;
  const Matrix grid = diffusion(30, [](int64_t, int) { return 1; });
  std::vector<Triplet> all = triplets_of(side_by_side({grid, grid, grid, grid, grid, grid}));
  for (int64_t i = 0; i < n; i += 7) {
    const int64_t j = 5 * n + i * 13 % n;
    all.insert(all.end(), {{i, i, 1e4}, {j, j, 1e4}, {i, j, -1e4}, {j, i, -1e4}});
  }
  SolverOptions options = with_cycle();
  options.precond_options.gather_rows = 2000;
  expect_like_one_process(System<double>(reference::from_triplets(6 * n, 6 * n, all)), options);
}

TEST(Multigrid, ServesElasticityWithAndWithoutModes) {
  const System<double> serial(gallery("elasticity", 12));
  expect_like_one_process(serial, with_cycle(), 3);

  const Array<double> points = grid_points(12);
  SolverOptions options = with_cycle();
  options.near_null_space = linalg::rigid_body_modes(points);
  const Report usual = expect_solved(serial, 30, options);
  on_groups([&](const Group& group) {
    const DistributedSystem system(group, serial, 3);
    const auto [first, count] = system.a.rows();
    const Array<double> modes =
        distributed::rigid_body_modes(group.comm, points(slice(first / 3, (first + count) / 3)));
    EXPECT_LE(reference::relative_error(group.whole(modes),
                                        to_reference(linalg::rigid_body_modes(points))),
              1e-15);
    options.near_null_space = modes;
    expect_like_one_process(system, usual, options);
  });
}

TEST(Multigrid, SolvesSingularSystems) {
  expect_like_one_process(consistent(neumann(80, rough)), with_cycle());
  expect_like_one_process(consistent(neumann(80, nullptr, true)), with_cycle());
  expect_like_one_process(consistent(side_by_side({neumann(50), neumann(40, rough)})),
                          with_cycle());
}

TEST(Multigrid, IsASymmetricOperatorThatCouplesTheRanks) {
  on_groups(
      [](const Group& group) {
        const auto a = group.spread<double>(diffusion(60, rough));
        const linalg::Preconditioner<double> cycle(
            a, Precond::amg, {.coarsest_rows = 60, .double_precision = true, .gather_rows = 0});
        const auto column = [&](int64_t j) {
          Vector unit(3600);
          unit[j] = 1;
          return group.whole(cycle.matvec(part_of<double>(unit, a.rows())));
        };
        const double far = column(700)[3500].real();
        EXPECT_GT(far, 1e-3);
        EXPECT_NEAR(column(3500)[700].real(), far, 1e-10 * far);
      },
      2);
}

TEST(Multigrid, GathersOnlySmallLevelsAndCountsItsMessages) {
  on_groups(
      [](const Group& group) {
        const auto a = distributed::gallery::make(group.comm, "poisson5", 120);
        const Solver<double> solver(a, {.precond_options = {.gather_rows = 1000}});
        if (group.rank == 0) {
          EXPECT_GT(solver.hierarchy().levels.size(), 2) << "one rank may ask alone";
        }
        const linalg::Hierarchy all = solver.hierarchy();
        EXPECT_TRUE(all.ends_densely);
        EXPECT_EQ(all.levels.at(0).entries, a.nnz());
        for (const auto& level : all.levels) {
          EXPECT_EQ(level.ranks, level.rows > 1000 ? group.size : 1);
        }

        // With each neighbour: two relaxations either side and the residual, less the first from
        // zero, of a line of floats; then R and P, of less than that.
        const int64_t neighbours = std::min(group.size - 1, 2);
        EXPECT_EQ(all.levels[0].messages, 6 * neighbours);
        EXPECT_GT(all.levels[0].bytes, 4 * neighbours * 120 * 4);
        EXPECT_LT(all.levels[0].bytes, 6 * neighbours * 120 * 4);
      },
      2);
}

TEST(Multigrid, AnUpdateGivesWhatASetUpWould) {
  on_groups([](const Group& group) {
    for (const std::string name : {"jumps7", "convdiff7", "elasticity"}) {
      SCOPED_TRACE(name);
      const Matrix first = gallery(name, name == "elasticity" ? 9 : 18);
      const Matrix second = reference::scale(4, first);
      DistributedSystem system(group, System<double>(first), 3);
      Solver<double> solver(system.a, with_cycle());
      const Report before = solver.solve(system.b, system.x);
      const Vector x = group.whole(system.x);

      system.a.set_values(group.spread<double>(second, 3).local_rows().data());
      solver.update(system.a);
      system.x.assign(0);
      EXPECT_EQ(solver.solve(system.b, system.x).history, before.history);
      Vector quarter = x;
      for (Complex& value : quarter) value /= 4;
      EXPECT_EQ(group.whole(system.x), quarter);
      EXPECT_EQ(solver.hierarchy().levels.at(0).aggregation_ms, 0);

      system.matrix =
          changed(first, [](auto i, auto j, double value) { return i == j ? 1.2 * value : value; });
      solver.update(group.spread<double>(system.matrix, 3));
      EXPECT_LE(solver.solve(system.b, system.x).iterations, before.iterations);
      EXPECT_LE(system.true_residual(), 1e-8);
    }
  });
}

TEST(Multigrid, SurvivesAPartitionThatIgnoresTheMesh) {
  std::vector<int64_t> order(4096);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  const auto shuffled = asarray(order);
  const System<double> serial(
      to_reference(sparse::permute(sparse::gallery::poisson5(64), shuffled, shuffled)));
  const int64_t by_jacobi = serial.solve({.precond = Precond::jacobi}).iterations;
  on_groups([&](const Group& group) {
    const DistributedSystem system(group, serial);
    EXPECT_LT(system.solve({.precond = Precond::amg}).iterations, by_jacobi / 4);
    EXPECT_LE(system.true_residual(), 1e-8);
  });
}

}  // namespace
