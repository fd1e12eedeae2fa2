// The default finds the right hierarchy for what finite-element codes assemble.

#include "amg/elements.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::SolverOptions;
using reference::Indices;
using C = std::complex<double>;

// Checks x against the one that b was made from, and returns the hierarchy.
template <class T = double>
linalg::Hierarchy expect_fast(const Matrix& a, int64_t most_iterations,
                              const SolverOptions& options = {}) {
  const Vector expected = to_reference(to_device<T>(Random().vector(a.rows)));
  const System<T> system(a, reference::multiply(to_reference(to_device<T>(a)), expected));
  Solver<T> solver(system.a, options);
  const Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.precond, Precond::amg) << report;
  EXPECT_TRUE(report.adjustments.empty() && report.unused_options.empty()) << report;
  EXPECT_LE(report.iterations, most_iterations) << report << solver.hierarchy();
  EXPECT_LT(reference::relative_error(to_reference(system.x), expected),
            std::sqrt(default_rtol<T>));
  return solver.hierarchy();
}

SolverOptions with_coordinates(const Mesh& mesh) {
  return {.hints = {{"coordinates", mesh.coordinates()}}};
}

// All but the wall's unknowns, less those for which `is_removed(node, kind)`.
template <class Predicate>
Indices free_unknowns(const Mesh& mesh, const Predicate& is_removed) {
  Indices unknowns;
  for (int64_t i = 3 * mesh.wall; i < 3 * mesh.nodes(); ++i) {
    if (!is_removed(i / 3, i % 3)) unknowns.push_back(i);
  }
  return unknowns;
}

Array<int64_t> each_of(Indices unknowns, const std::function<int64_t(int64_t)>& function) {
  std::ranges::transform(unknowns, unknowns.begin(), function);
  return asarray(unknowns);
}

TEST(Solids, ModesKeepTheIterationsOfABeamDown) {
  for (const int64_t length : {40, 80}) {
    const Mesh mesh({length, 4, 4}, 1);
    EXPECT_EQ(expect_fast(steel(mesh), 30, with_coordinates(mesh)).block_size, 3);
  }
  const Mesh cube({9, 9, 9}, 1);
  expect_fast(reference::scale(-1, steel(cube)), 20, with_coordinates(cube));
  expect_fast<float>(steel(cube), 30, with_coordinates(cube));
  auto without_zeros = to_device<double>(steel(cube));
  without_zeros.eliminate_zeros();
  expect_fast(to_reference(without_zeros), 20, with_coordinates(cube));
}

TEST(Solids, UnknownsMayBeNumberedByComponent) {
  const Mesh mesh({30, 5, 5}, 1);
  Indices order = free_unknowns(mesh, [](int64_t, int64_t) { return false; });
  std::ranges::stable_sort(order, {}, [](int64_t i) { return i % 3; });
  const Matrix a = selected(steel(mesh), order);
  expect_fast(a, 25, {.hints = {{"coordinates", mesh.coordinates()(slice(mesh.wall, none))}}});
  EXPECT_EQ(Solver<double>(to_device<double>(a)).hierarchy().block_size, 3);
}

TEST(Solids, RollersMayRemoveSingleComponents) {
  const Mesh mesh({30, 5, 5}, 1);
  const Indices kept = free_unknowns(
      mesh, [&](int64_t node, int64_t kind) { return kind == 1 && mesh.points[node][1] == 0; });
  const Matrix a = selected(steel(mesh), kept);
  SolverOptions options = with_coordinates(mesh);
  options.hints.emplace("nodes", each_of(kept, [](int64_t i) { return i / 3; }));
  expect_fast(a, 25, options);
  options.hints.emplace("fields", each_of(kept, [](int64_t i) { return i % 3; }));
  expect_fast(a, 25, options);

  const Array<double> modes = linalg::rigid_body_modes(mesh.coordinates());
  EXPECT_EQ(expect_fast(a, 25, {.near_null_space = take(modes, asarray(kept), 0)}).block_size, 3);
}

TEST(Solids, HintsServeAnyNumbering) {
  const Mesh mesh({30, 5, 5}, 1);
  Indices order = free_unknowns(mesh, [](int64_t, int64_t) { return false; });
  std::ranges::sort(order, {}, [](int64_t i) { return rough(i, 0); });
  SolverOptions options = with_coordinates(mesh);
  options.hints.emplace("nodes", each_of(order, [](int64_t i) { return i / 3; }));
  options.hints.emplace("fields", each_of(order, [](int64_t i) { return i % 3; }));
  expect_fast(selected(steel(mesh), order), 25, options);
}

TEST(Solids, InertiaDoesNotHideTheFields) {
  const Mesh mesh({9, 9, 9}, 1);
  for (const double density : {1e9, 1e11, 1e12}) {
    const Matrix a =
        reference::add(steel(mesh), reference::scale(density, for_each_kind(mass(mesh), 3)));
    EXPECT_EQ(expect_fast(a, 60).block_size, 3);
  }
}

TEST(Solids, AShellsNodesHaveAngles) {
  const Mesh mesh({24, 10, 1}, 1);
  EXPECT_EQ(expect_fast(frame(mesh), 40, with_coordinates(mesh)).block_size, 6);
}

TEST(Solids, ASlowSolveRecoversTheCoordinates) {
  const Mesh mesh({60, 12, 1}, 1);
  const System<double> system(steel(mesh), Vector(3 * mesh.nodes(), 1));
  const int64_t with_hint =
      system.solve({.rtol = 1e-5, .hints = with_coordinates(mesh).hints}).iterations;
  Solver<double> solver(system.a, {.rtol = 1e-5});
  system.x.assign(0);
  const Report first = solver.solve(system.b, system.x);
  EXPECT_TRUE(first.converged()) << first;
  EXPECT_LE(system.true_residual(), 1e-5);
  ASSERT_EQ(first.adjustments.size(), 1U) << first;
  EXPECT_NE(first.adjustments[0].find("recovered the nodes' coordinates"), std::string::npos);

  solver.update(system.a * 2.0);
  system.x.assign(0);
  const Report second = solver.solve(system.b, system.x);
  EXPECT_TRUE(second.converged() && second.adjustments.empty()) << second;
  EXPECT_LE(second.iterations, 2 * with_hint);
}

TEST(Solids, TheReportNamesTheHintThatWouldHelp) {
  const Report report = System<double>(frame(Mesh({40, 6, 1}, 1))).solve();
  ASSERT_FALSE(report.adjustments.empty()) << report;
  EXPECT_NE(report.adjustments.back().find("coordinates"), std::string::npos) << report;
}

TEST(HighOrder, TheSecondLevelHasTheCorners) {
  const Mesh mesh({8, 7, 6}, 2);
  const int64_t corners = mesh.from_corners.columns;
  EXPECT_EQ(expect_fast(conduction(mesh), 20,
                        {.hints = {{"prolongator", to_device<double>(mesh.from_corners)}}})
                .levels.at(1)
                .rows,
            corners);
  const int64_t found = expect_fast(conduction(mesh), 22).levels.at(1).rows;
  EXPECT_NEAR(static_cast<double>(found) / static_cast<double>(corners), 1.05, 0.1);
}

TEST(HighOrder, AQuadraticSolidTakesBothHintsOrOnlyCoordinates) {
  const Mesh mesh({16, 3, 3}, 2);
  SolverOptions options = with_coordinates(mesh);
  expect_fast(steel(mesh), 35, options);
  options.hints.emplace("prolongator", to_device<double>(for_each_kind(mesh.from_corners, 3)));
  EXPECT_EQ(expect_fast(steel(mesh), 35, options).levels.at(1).rows, 3 * mesh.from_corners.columns);
}

TEST(HighOrder, AProlongatorMayHaveEmptyRowsAndColumns) {
  const Mesh mesh({8, 7, 6}, 2);
  const Matrix p = changed(mesh.from_corners, [&](auto i, auto j, double value) {
    return i < mesh.wall || j < 8 * 7 ? 0 : value;
  });
  expect_fast(conduction(mesh), 22, {.hints = {{"prolongator", to_device<double>(p)}}});
}

TEST(HighOrder, AProlongatorThatDoesNotCoarsenIsReportedAsUnused) {
  const System<double> system(conduction(Mesh({8, 7, 6}, 2)));
  const Report report = expect_converged(system, {.hints = {{"prolongator", system.a}}});
  EXPECT_EQ(report.unused_options, std::vector<std::string>{"prolongator"});
}

TEST(HighOrder, AHierarchicalBasisHasAnotherConstant) {
  const Mesh mesh({8, 7, 6}, 2);
  const Matrix t = from_hierarchical(mesh);
  const Matrix a =
      reference::matmul(reference::transpose(t), reference::matmul(stiffness(mesh), t));
  // The product has entries beyond the elements, which cancel.
  std::vector<Triplet> within;
  for (const auto& [i, j, value] : triplets_of(stiffness(mesh))) {
    const auto place =
        std::lower_bound(a.indices.begin() + a.indptr[i], a.indices.begin() + a.indptr[i + 1], j);
    const bool is_held = i < mesh.wall || j < mesh.wall;
    within.push_back({i, j, is_held ? Complex(i == j ? 1 : 0) : a.data[place - a.indices.begin()]});
  }
  const Matrix held = reference::from_triplets(a.rows, a.rows, within);
  expect_fast(held, 28);
  Vector constant = reference::diagonal(t, 0);
  for (Complex& value : constant) value = value == 1.0 ? 1 : 0;
  EXPECT_EQ(
      expect_fast(held, 25, {.near_null_space = to_device<double>(constant)}).levels.at(1).rows,
      mesh.from_corners.columns);
}

TEST(HighOrder, DiscontinuousElementsCoarsenToTheirMeans) {
  EXPECT_EQ(expect_fast(discontinuous(50), 35).levels.at(1).rows, 2500);
}

TEST(Convection, StabilizedAndPlainElementsConvergeAtOnce) {
  expect_fast(convection(Mesh({40, 12, 12}, 1), 1e-3, 0.3), 30);
  expect_fast(convection(Mesh({16, 6, 6}, 2), 0.1, 0), 25);
}

TEST(Convection, QuadraticElementsDropToLinearOnesWhereItIsMild) {
  const Mesh mesh({16, 6, 6}, 2);
  for (const double diffusivity : {100.0, 1.0}) {
    const linalg::Hierarchy hierarchy = expect_fast(convection(mesh, diffusivity, 0), 15);
    const auto corners = static_cast<double>(mesh.from_corners.columns);
    EXPECT_NEAR(static_cast<double>(hierarchy.levels.at(1).rows), corners, 0.05 * corners);
  }
}

TEST(Species, AreFoundInEitherNumbering) {
  const Matrix drift = gallery("convdiff7", 12);
  const Matrix one = reference::diagonal_matrix(Vector(drift.rows, 1));
  for (const Matrix& reactions :
       {from_dense(2, {2, -3, 2, 1}), from_dense(3, {2, -3, 0, 2, 1, 1, 0, -2, 1})}) {
    Vector speeds;
    for (int64_t n = 1; n <= reactions.rows; ++n) speeds.emplace_back(static_cast<double>(n));
    const Matrix each = reference::diagonal_matrix(speeds);
    for (const Matrix& a : {reference::add(kron(drift, each), kron(one, reactions)),
                            reference::add(kron(each, drift), kron(reactions, one))}) {
      EXPECT_EQ(expect_fast(a, 30).block_size, reactions.rows);
    }
  }
}

TEST(ComplexCycle, TakesAboutTheIterationsOfARealOne) {
  const Mesh mesh({16, 14, 12}, 1);
  const Matrix k = stiffness(mesh);
  const auto plus_mass = [&](Complex of_k, Complex of_mass) {
    return reference::add(reference::scale(of_k, k), reference::scale(of_mass, mass(mesh)));
  };
  expect_fast<C>(conduction(mesh), 20);
  expect_fast<std::complex<float>>(conduction(mesh), 20);
  expect_fast<C>(plus_mass(1, {0, 0.01}), 15);  // Eddy currents.
  expect_fast<C>(plus_mass(-1, {0, 1}), 15);
  expect_fast<C>(plus_mass({0, 50}, 1), 15);  // A step of Schroedinger's equation.
  expect_fast<C>(plus_mass({1, 0.8}, 0.001), 15);
  const Mesh beam({30, 5, 5}, 1);
  expect_fast<C>(reference::scale({1, 0.05}, steel(beam)), 25, with_coordinates(beam));
}

TEST(ComplexCycle, DampsHelmholtzsEquationForEitherSignOfTime) {
  const Mesh mesh({24, 12, 12}, 1);
  const Matrix a = helmholtz(mesh, 0.4);
  EXPECT_FALSE(expect_fast<C>(a, 70).ends_densely);
  expect_fast<C>(to_reference(to_device<C>(a).adjoint()), 70);
  expect_fast<C>(a, 70,
                 {.hints = {{"mass", to_device<double>(reference::scale(0.16, mass(mesh)))}}});
}

TEST(Waves, ARealOneGetsMinresAndADefiniteCycle) {
  for (const int64_t n : {12, 20}) {
    const Mesh mesh({2 * n, n, n}, 1);
    const Matrix k2m = reference::scale(std::pow(4.0 / static_cast<double>(n), 2), mass(mesh));
    const Matrix a = reference::add(stiffness(mesh), reference::scale(-1, k2m));
    expect_fast(a, 90);
    expect_fast(reference::scale(-1, a), 90, {.hints = {{"mass", to_device<double>(k2m)}}});
  }
}

TEST(ComplexCycle, HasItsAdjoint) {
  const Mesh mesh({14, 9, 9}, 1);
  for (const Matrix& a : {helmholtz(mesh, 0.4), reference::scale({0.3, 1}, conduction(mesh)),
                          reference::scale({1, 0.3}, convection(mesh, 0.01, 0.3))}) {
    const linalg::Preconditioner<C> m(to_device<C>(a), Precond::amg, {.double_precision = true});
    Random random;
    const auto x = to_device<C>(random.vector(a.rows));
    const auto y = to_device<C>(random.vector(a.rows));
    const C forwards = vdot(y, m.matvec(x)).item();
    EXPECT_LT(std::abs(vdot(m.rmatvec(y), x).item() - forwards), 1e-10 * std::abs(forwards));
  }
}

TEST(ComplexCycle, LeavesPhasesOnTheLinksToOtherMethods) {
  const Report report = System<C>(rescaled<C>(gallery("poisson7", 22))).solve();
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_NE(report.precond, Precond::amg) << report;
}

TEST(Graphs, HubsAndWildWeightsGetMultigrid) { expect_fast(power_law_graph(12'000), 50); }

template <class T>
void expect_update_like_fresh(const Matrix& a, const SolverOptions& options = {}) {
  const System<T> system(a);
  Solver<T> solver(system.a, options);
  const Report first = solver.solve(system.b, system.x);
  const Vector x = to_reference(system.x);
  system.x.assign(T(0));
  system.solve(options);
  EXPECT_EQ(to_reference(system.x), x);

  solver.update(to_device<T>(reference::scale(3, a)));
  system.x.assign(T(0));
  const Report second = solver.solve(system.b, system.x);
  EXPECT_TRUE(second.converged() && second.adjustments.empty()) << second;
  EXPECT_LE(second.iterations, first.iterations + first.iterations / 5 + 2);
  EXPECT_LT(reference::relative_error(to_reference((system.x * T(3)).eval()), x), 1e-5);
}

TEST(EachKind, RepeatsBitForBitAndFollowsNewValues) {
  const Mesh linear({20, 10, 10}, 1);
  const Mesh quadratic({10, 3, 3}, 2);
  expect_update_like_fresh<double>(steel(linear), with_coordinates(linear));
  expect_update_like_fresh<double>(steel(quadratic), with_coordinates(quadratic));
  expect_update_like_fresh<double>(conduction(Mesh({8, 7, 6}, 2)));
  expect_update_like_fresh<double>(convection(linear, 1e-3, 0.3));
  expect_update_like_fresh<double>(discontinuous(40));
  expect_update_like_fresh<double>(power_law_graph(12'000));
  expect_update_like_fresh<C>(helmholtz(linear, 0.4));
}

// Distorted elements leave tiny entries, which are no weak links.
TEST(EachKind, TheErrorEstimateCostsFewIterations) {
  const Mesh mesh({20, 10, 10}, 1);
  for (const Matrix& a : {conduction(mesh), steel(mesh), convection(mesh, 1e-3, 0.3)}) {
    const System<double> system(a, Vector(a.rows, 1));
    const Report automatic = system.solve({.rtol = 1e-6});
    system.x.assign(0);
    const Report named =
        system.solve({.method = automatic.method, .precond = Precond::amg, .rtol = 1e-6});
    EXPECT_LE(automatic.iterations, named.iterations + named.iterations / 5 + 1) << automatic;
  }
}

}  // namespace
