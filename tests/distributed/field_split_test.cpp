#include "distributed/ranks.hpp"
#include "linalg/fields.hpp"

namespace {

using namespace cusk;
using namespace support;

linalg::SolverOptions split_of(Range own, Settings settings) {
  return {.precond = Precond::field_split,
          .hints = {{"fields", alternating(own.count, own.first)}},
          .settings = std::move(settings)};
}

// Jacobi's result does not depend on the ranks' borders, which here also cut through nodes.
TEST(FieldSplit, IsTheSameOperatorAsInOneProcess) {
  const System<double> serial(changed(two_fields(9, 3, 0.4), [](auto i, auto j, double value) {
    return value + 0.1 * rough(i, j > i ? 1 : 0);
  }));
  on_groups([&](const Group& group) {
    const DistributedSystem<double> system(group, serial);
    for (const char* split : {"additive", "multiplicative"}) {
      const Settings settings{{"split", split}, {"field.precond", "jacobi"}};
      const linalg::Preconditioner whole(serial.a, split_of({0, serial.b.size()}, settings));
      linalg::Preconditioner<double> m(group.spread<double>(reference::scale(2, system.matrix)),
                                       split_of(system.a.rows(), settings));
      m.update(system.a);
      EXPECT_LE(reference::relative_error(group.whole(m.matvec(system.b)),
                                          to_reference(whole.matvec(serial.b))),
                1e-14);
      EXPECT_LE(reference::relative_error(group.whole(m.rmatvec(system.b)),
                                          to_reference(whole.rmatvec(serial.b))),
                1e-14);
    }
  });
}

TEST(FieldSplit, ItsChildrenWorkAcrossRanks) {
  const System<double> serial(two_fields(40));
  on_groups([&](const Group& group) {
    const DistributedSystem<double> system(group, serial);
    for (const Settings& settings : {Settings{}, Settings{{"split", "multiplicative"},
                                                          {"field.1.method", "cg"},
                                                          {"field.1.rtol", "1e-4"}}}) {
      serial.x.assign(0);
      const Report alone = serial.solve(split_of({0, serial.b.size()}, settings));
      const Report report = system.solve(split_of(system.a.rows(), settings));
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_LE(system.true_residual(), 1.001e-8);
      EXPECT_EQ(report.nested, alone.nested);
      EXPECT_LE(report.iterations, alone.iterations * 5 / 4 + 1);
    }
  });
}

TEST(Hints, EachRankGivesItsOwnRows) {
  const System<double> serial(gallery("elasticity", 10));
  on_groups([&](const Group& group) {
    const DistributedSystem<double> system(group, serial, 3);
    const Range own = system.a.rows();
    const Array<double> points = grid_points(10)(slice(own.first / 3, (own.first + own.count) / 3));
    const Report report =
        system.solve({.hints = {{"coordinates", points}, {"pressure_mass", system.a}}});
    EXPECT_EQ(report.unused_options, std::vector<std::string>{"pressure_mass"});
    EXPECT_EQ(report.history,
              system
                  .solve({.precond_options = {.block_size = 3},
                          .near_null_space = distributed::rigid_body_modes(group.comm, points)})
                  .history);
  });
}

TEST(Hints, OneRanksMistakeReachesAll) {
  const System<double> serial(tridiagonal(40));
  on_groups(
      [&](const Group& group) {
        const DistributedSystem<double> system(group, serial);
        const std::int64_t count = system.b.size();
        EXPECT_ERROR(
            ShapeError, "the hint fields has shape",
            system.solve({.hints = {{"fields", zeros<int>(count + (group.is_last() ? 1 : 0))}}}));
        EXPECT_ERROR(
            ValueError, "must be the same on all ranks",
            system.solve({.hints = {{group.is_last() ? "nodes" : "fields", zeros<int>(count)}}}));
        EXPECT_ERROR(ValueError, "distributed over the same ranks",
                     system.solve({.hints = {{"mass", sparse::eye(count)}}}));
        EXPECT_TRUE(system.solve().converged());
      },
      2);
}

}  // namespace
