// Each kind of hierarchy takes about the iterations of one process.

#include "amg/elements.hpp"
#include "distributed/ranks.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Hints;

// The hints for a rank's rows, or without a group for all.
using HintsFor = std::function<Hints(const Group*, Range)>;

template <class T = double>
void expect_like_one_rank(const Matrix& a, int64_t unit = 1, const HintsFor& hints = nullptr,
                          std::optional<int64_t> gather_rows = 0) {
  const System<T> serial(a);
  linalg::SolverOptions options{.precond_options = {.gather_rows = gather_rows}};
  if (hints) options.hints = hints(nullptr, {0, a.rows});
  const Report usual = expect_solved(serial, 90, options);
  on_groups(
      [&](const Group& group) {
        const DistributedSystem system(group, serial, unit);
        if (hints) options.hints = hints(&group, system.a.rows());
        Solver<T> solver(system.a, options);
        const Report report = solver.solve(system.b, system.x);
        EXPECT_TRUE(report.converged()) << report;
        EXPECT_EQ(report.precond, Precond::amg);
        EXPECT_TRUE(report.adjustments.empty()) << report;
        EXPECT_EQ(report.unused_options, usual.unused_options);
        EXPECT_LE(report.iterations, usual.iterations + std::max<int64_t>(usual.iterations / 4, 2))
            << report << solver.hierarchy();
        EXPECT_LE(system.true_residual(), default_rtol<T>);
      },
      3);
}

HintsFor coordinates_of(const Mesh& mesh, int64_t unknowns) {
  return [points = mesh.coordinates(), unknowns](const Group*, Range own) {
    return Hints{
        {"coordinates", points(slice(own.first / unknowns, (own.first + own.count) / unknowns))}};
  };
}

TEST(Meshes, Solids) {
  const Mesh linear({30, 5, 5}, 1);
  expect_like_one_rank(steel(linear), 3, coordinates_of(linear, 3));
  const Mesh quadratic({14, 3, 3}, 2);
  expect_like_one_rank(steel(quadratic), 3, coordinates_of(quadratic, 3));
  const Mesh shell({24, 10, 1}, 1);
  expect_like_one_rank(frame(shell), 6, coordinates_of(shell, 6));
}

// The ranks' borders also cut through nodes.
TEST(Meshes, ASolidOnRollers) {
  const Mesh mesh({30, 5, 5}, 1);
  reference::Indices kept;
  reference::Indices nodes;
  reference::Indices fields;
  for (int64_t i = 3 * mesh.wall; i < 3 * mesh.nodes(); ++i) {
    if (i % 3 == 1 && mesh.points[i / 3][1] == 0) continue;
    kept.push_back(i);
    nodes.push_back(i / 3);
    fields.push_back(i % 3);
  }
  expect_like_one_rank(selected(steel(mesh), kept), 1, [&](const Group* group, Range own) {
    const Range points = group != nullptr ? group->share_of(mesh.nodes()) : Range{0, mesh.nodes()};
    const Slice rows = slice(own.first, own.first + own.count);
    return Hints{
        {"nodes", asarray(nodes)(rows)},
        {"fields", asarray(fields)(rows)},
        {"coordinates", mesh.coordinates()(slice(points.first, points.first + points.count))}};
  });
}

TEST(Meshes, ASlowSolidRecoversItsCoordinates) {
  const Mesh mesh({60, 12, 1}, 1);
  const System<double> serial(steel(mesh), Vector(3 * mesh.nodes(), 1));
  const Report usual = serial.solve({.rtol = 1e-5});
  on_groups(
      [&](const Group& group) {
        const Report report = DistributedSystem(group, serial, 3).solve({.rtol = 1e-5});
        EXPECT_TRUE(report.converged()) << report;
        EXPECT_EQ(report.adjustments, usual.adjustments);
        EXPECT_LE(report.iterations, usual.iterations + usual.iterations / 4);
      },
      4);
}

TEST(Meshes, HighOrder) {
  const Mesh mesh({12, 5, 5}, 2);
  expect_like_one_rank(conduction(mesh));
  expect_like_one_rank(conduction(mesh), 1, [&](const Group* group, Range /*own*/) {
    return group != nullptr ? Hints{{"prolongator", group->spread<double>(mesh.from_corners)}}
                            : Hints{{"prolongator", to_device<double>(mesh.from_corners)}};
  });
  expect_like_one_rank(discontinuous(50), 3);
}

TEST(Meshes, Convection) { expect_like_one_rank(convection(Mesh({40, 10, 10}, 1), 1e-3, 0.3)); }

TEST(Meshes, ComplexSystems) {
  const Mesh mesh({24, 10, 10}, 1);
  expect_like_one_rank<std::complex<double>>(reference::scale({0.5, 1}, conduction(mesh)));
  expect_like_one_rank<std::complex<double>>(helmholtz(mesh, 0.4));
}

TEST(Meshes, ARealWave) {
  const Mesh mesh({24, 10, 10}, 1);
  expect_like_one_rank(reference::add(stiffness(mesh), reference::scale(-0.1, mass(mesh))));
}

TEST(Meshes, AGraphWithHubs) {
  expect_like_one_rank(power_law_graph(12'000), 1, nullptr, std::nullopt);
}

}  // namespace
