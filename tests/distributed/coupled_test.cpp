#include "coupled/systems.hpp"
#include "distributed/ranks.hpp"

namespace {

using namespace cusk;
using namespace support;

using HintsOf = std::function<linalg::Hints(const Group&)>;

// After a set-up for 2 A and an update.
template <class T = double>
void expect_as_in_one_process(const Coupled& given, Precond kind, std::int64_t unit = 1,
                              const linalg::Hints& whole_hints = {}, const HintsOf& hints = {}) {
  const System<T> serial(given.a, given.b);
  const Report alone = serial.solve({.hints = whole_hints});
  on_groups(
      [&](const Group& group) {
        const DistributedSystem<T> system(group, serial, unit);
        Solver<T> solver(group.spread<T>(reference::scale(2, system.matrix), unit),
                         {.hints = hints ? hints(group) : linalg::Hints{}});
        solver.update(system.a);
        const Report report = solver.solve(system.b, system.x);
        EXPECT_TRUE(report.converged() && report.precond == kind) << report;
        EXPECT_EQ(report.nested, alone.nested);
        EXPECT_LE(report.iterations, alone.iterations * 5 / 4 + 1) << report;
        EXPECT_LE(error_by_part(group.whole(system.x), to_reference(serial.x), given.parts), 1e-4);
      },
      3);
}

TEST(CoupledRanks, SaddlePoints) {
  const Mesh linear({14, 7, 7}, 1);
  expect_as_in_one_process(flow(Mesh({7, 3, 3}, 2), {.is_enclosed = true}), Precond::schur);
  expect_as_in_one_process(flow(linear).in_units(-1, 1), Precond::schur);
  // The last rank has all the pressures, and the first none.
  expect_as_in_one_process(darcy(30, 1e-9, 1e-10), Precond::schur);
}

TEST(CoupledRanks, AReservoir) {
  expect_as_in_one_process(reservoir({.phases = 3}), Precond::cpr, 3);
}

TEST(CoupledRanks, EddyCurrents) {
  const Mesh mesh({10, 8, 8}, 1);
  const auto run = [&]<class T>(T phase) {
    const EddyCurrents given = eddy_currents(mesh, {1, 0.05 * phase}, {0.1, 5.0 * phase});
    expect_as_in_one_process<T>(given, Precond::ams, 1, given.hints(), [&](const Group& group) {
      const Spread<double> g = group.spread<double>(given.gradient);
      const Range nodes = g.columns();
      return linalg::Hints{
          {"gradient", g},
          {"coordinates", given.coordinates(slice(nodes.first, nodes.first + nodes.count))}};
    });
  };
  run(1.0);
  run(Complex(0, 1));
}

TEST(CoupledRanks, AWrongGradientIsAnErrorOnAll) {
  const EddyCurrents given = eddy_currents(Mesh({10, 8, 8}, 1), {1, 0.01}, {1, 0.01});
  const System<double> serial(given.a, given.b);
  const Matrix wrong = changed(given.gradient, [](auto edge, auto /*node*/, double value) {
    return edge % 2 == 0 ? -value : value;
  });
  on_groups(
      [&](const Group& group) {
        EXPECT_ERROR(ValueError, "does not fit A",
                     DistributedSystem<double>(group, serial)
                         .solve({.hints = {{"gradient", group.spread<double>(wrong)}}}));
      },
      4);
}

}  // namespace
