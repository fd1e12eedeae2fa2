#include "coupled/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Preconditioner;
using Names = std::vector<std::string>;

const Mesh& quadratic() {
  static const Mesh mesh({7, 3, 3}, 2);
  return mesh;
}
const Mesh& linear() {
  static const Mesh mesh({18, 5, 4}, 1);
  return mesh;
}

// A corner's pressure may meet no free velocity, and is then pinned.
Coupled pinned(Coupled system) {
  const std::vector<double> sizes = reference::row_norms(system.a, 1);
  std::vector<Triplet> all = triplets_of(system.a);
  for (std::int64_t i = 0; i < system.a.rows; ++i) {
    if (sizes[i] == 0) all.push_back({i, i, 1});
  }
  system.a = reference::from_triplets(system.a.rows, system.a.rows, all);
  return system;
}

// Poisson's equation with constraints on some weighted sums.
Coupled constrained(const Matrix& k, int count) {
  std::vector<Triplet> all = triplets_of(k);
  for (int c = 0; c < count; ++c) {
    for (std::int64_t i = 0; i < k.rows; ++i) {
      const double weight = c == 0 ? 1 : rough(i, c);
      all.insert(all.end(), {{i, k.rows + c, weight}, {k.rows + c, i, weight}});
    }
  }
  std::vector<int> fields(k.rows);
  fields.resize(k.rows + count, 1);
  return {reference::from_triplets(k.rows + count, k.rows + count, all),
          Random().vector(k.rows + count), fields};
}

template <class T>
class Schur : public testing::Test {};
TYPED_TEST_SUITE(Schur, Scalars, );

TYPED_TEST(Schur, SolvesStokesByDefault) {
  Coupled stokes = flow(linear());
  if constexpr (cusk::detail::is_complex<TypeParam>) {
    // An oscillating flow.
    const Matrix inertia = add(flow(linear(), {.inertia = 0.1}).a, reference::scale(-1, stokes.a));
    stokes.a = add(stokes.a, reference::scale({0, 1}, inertia));
  }
  expect_solved_by<TypeParam, std::int64_t>(Precond::schur, stokes, 90);
}

// With a diagonal F, the product is the Schur complement, and so is the commutator.
TYPED_TEST(Schur, IsTheInverseOfTheBlockTriangleAndHasAnAdjoint) {
  using T = TypeParam;
  const Coupled whole = darcy(4, 1, 0.1).shuffled();
  std::vector<Triplet> entries = triplets_of(whole.a);
  std::erase_if(entries, [&](const Triplet& entry) {
    return entry.row != entry.column && whole.fields[entry.row] == whole.fields[entry.column];
  });
  const std::int64_t n = whole.a.rows;
  const auto a = to_device<T>(rescaled<T>(reference::from_triplets(n, n, entries)));
  // A M = [I 0; B F^-1 I], so (A M - I)^2 = 0.
  for (const char* form : {"auto", "product", "commutator"}) {
    Preconditioner<T> m(a * 2, {.precond = Precond::schur,
                                .settings = {{"schur", form}, {"field.method", "direct"}}});
    m.update(a);
    const Matrix rest =
        add(matmul(to_reference(a), entries_of<T>(m)), reference::diagonal_matrix(Vector(n, -1)));
    EXPECT_GT(std::ranges::max(row_norms(rest, 1)), 0.1) << form;
    EXPECT_LE(std::ranges::max(row_norms(matmul(rest, rest), 1)), 1e4 * epsilon<T>) << form;
    expect_exact_adjoint(m, 1e3 * epsilon<T>);
  }
}

TEST(Saddles, AreFoundInAnyNumberingAndUnits) {
  const Coupled stokes = pinned(flow(quadratic())).solved();
  const Report usual = expect_solved_by(Precond::schur, stokes, 65);
  EXPECT_EQ(usual.nested, (Names{"schur: diagonal and product", "field.0: amg", "field.1: amg"}));
  EXPECT_TRUE(contains(usual.choice, "saddle point"));
  expect_solved_by(Precond::schur, stokes.shuffled(), 70);
  expect_solved_by(Precond::schur, stokes.in_units(-1, 1), 65);
  // In extreme units, the error estimate may ask for a second solve.
  expect_solved_by(Precond::schur, stokes.in_units(1e-9, 1e5), 150);
  expect_solved_by(Precond::schur, stokes.in_units(1e4, 1e-3), 150);
  expect_solved_by(Precond::schur, pinned(flow(quadratic(), {.viscosity = 1e21})), 150);
}

TEST(Saddles, AreFoundWhereStabilizationLeavesNoZero) {
  const Coupled stabilized = flow(Mesh({9, 7, 7}, 1)).solved().shuffled();
  expect_solved_by(Precond::schur, stabilized, 45);
  const Coupled skew = stabilized.in_units(-1, 1);
  expect_solved_by(Precond::schur, skew, 50);
  // Only the hint can tell where the couplings are not even skew-symmetric.
  const Report hinted = expect_solved_by(Precond::schur, stabilized.in_units(-3, 1), 45,
                                         {.hints = {{"fields", asarray(skew.fields)}}});
  EXPECT_TRUE(hinted.unused_options.empty()) << hinted;
}

TEST(Saddles, TakeTheFormThatSuitsThem) {
  const auto form_of = [](const Coupled& system, std::int64_t most_iterations) {
    return expect_solved_by(Precond::schur, system, most_iterations).nested.at(0);
  };
  EXPECT_EQ(form_of(darcy(30, 1, 0.1), 35), "schur: product");
  EXPECT_EQ(form_of(pinned(flow(quadratic(), {.inertia = 1e3})), 85), "schur: product");
  form_of(pinned(flow(quadratic(), {.viscosity = 0.2, .wind = 1})), 90);
  form_of(flow(quadratic(), {.compressibility = 1e-4, .has_stress_form = true}), 90);
}

// A little asymmetry must not pass for scaled rows, which would call for a far smaller residual.
TEST(Saddles, ALittleConvectionCostsLittle) {
  const Report still = expect_solved_by(Precond::schur, pinned(flow(quadratic())), 65);
  for (const double wind : {0.01, 0.1, 1.0}) {
    expect_solved_by(Precond::schur, pinned(flow(quadratic(), {.wind = wind})),
                     still.iterations * 5 / 4);
  }
}

TEST(Saddles, EachNamedFormConverges) {
  const Coupled stokes = pinned(flow(quadratic())).solved();
  const Matrix& p = quadratic().from_corners;
  const auto m = to_device<double>(matmul(transpose(p), matmul(mass(quadratic()), p)));
  const linalg::Hints hints{{"fields", asarray(stokes.fields)}, {"pressure_mass", m}};
  for (const std::string form : {"diagonal", "product", "commutator", "pressure-mass"}) {
    const Report report = expect_solved_by(Precond::schur, stokes, 260,
                                           {.hints = hints, .settings = {{"schur", form}}});
    EXPECT_EQ(report.nested.at(0), "schur: " + form);
    EXPECT_EQ(report.unused_options, form == "pressure-mass" ? Names{} : Names{"pressure_mass"});
  }
  const Report symmetric = expect_converged({stokes.a, stokes.b}, {.method = Method::minres});
  EXPECT_EQ(symmetric.precond, Precond::schur);
  EXPECT_LE(symmetric.iterations, 170);
}

// The flux through clay is ten billion times smaller than the pressures would drive through sand.
TEST(Saddles, ATinyFieldIsRightToo) {
  expect_solved_by(Precond::schur, darcy(30, 1, 1e-10), 400);
  expect_solved_by(Precond::schur, darcy(30, 1e-9, 1e-12), 80);
}

TEST(Saddles, AFewConstraintsCostAFewIterations) {
  const Matrix poisson = gallery("poisson5", 46);
  expect_solved_by(Precond::schur, constrained(poisson, 1), 20);
  expect_solved_by(Precond::schur, constrained(poisson, 5), 35);
  expect_solved_by(Precond::schur, constrained(neumann(46), 1), 30);
  const Matrix dented = changed(
      poisson, [](auto i, auto j, double value) { return i == 99 && j == 99 ? -4 : value; });
  expect_solved_by(Precond::schur, {dented, Vector(dented.rows, 1), std::vector<int>(dented.rows)},
                   20);
}

TEST(Saddles, AnEnclosedFlowsPressureHasNoMean) {
  const Coupled cavity = flow(quadratic(), {.is_enclosed = true});
  const std::vector<double> sizes = reference::row_norms(cavity.a, 1);
  System<double> system(cavity.a, cavity.b);
  const Report report = expect_converged(system, {});
  EXPECT_EQ(report.precond, Precond::schur);
  EXPECT_TRUE(contains(report.choice, "constant pressure"));
  EXPECT_LE(report.iterations, 70);
  const Vector x = to_reference(system.x);
  Complex sum = 0;
  Vector leaking = cavity.b;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (cavity.fields[i] != 3 || sizes[i] == 0) continue;
    sum += x[i];
    leaking[i] = 1e-3;
  }
  EXPECT_LE(std::abs(sum), 1e-10);
  system.b = to_device<double>(leaking);
  EXPECT_EQ(system.solve().status, Status::inconsistent);
}

TEST(Saddles, AnEmptyRowKeepsItsGuess) {
  const Coupled darcy_flow = darcy(30, 1, 1);
  const Matrix a = side_by_side({darcy_flow.a, reference::from_triplets(2, 2, {{0, 0, 0}})});
  Vector b = darcy_flow.b;
  b.resize(a.rows);
  const System<double> system(a, b);
  system.x(slice(-2, none)) = 7;
  const Report report = system.solve();
  EXPECT_TRUE(report.converged() && report.precond == Precond::schur) << report;
  EXPECT_EQ(system.x(slice(-2, none)).to_vector(), (std::vector<double>{7, 7}));
  EXPECT_LE(system.true_residual(), 1.001e-8);
}

TEST(Saddles, AnUpdateFollowsValuesUnitsAndRoles) {
  const Coupled first = flow(linear());
  const System<double> system(first.a, first.b);
  Solver<double> solver(system.a);
  const Report fresh = solver.solve(system.b, system.x);
  EXPECT_EQ(System<double>(first.a, first.b).solve().history, fresh.history);
  const Coupled slow = flow(linear(), {.viscosity = 3, .inertia = 5});
  const Coupled pinned_one{changed(first.a,
                                   [](auto i, auto j, double value) {
                                     return i != 203 && j != 203 ? value : i == j ? 1.0 : 0.0;
                                   }),
                           first.b, first.fields};
  for (const Coupled& next : {slow, first.in_units(1e-8, 1), pinned_one, first}) {
    const System<double> now(next.a, next.b);
    solver.update(now.a);
    const Report report = solver.solve(now.b, now.x);
    EXPECT_TRUE(report.converged() && report.precond == Precond::schur) << report;
    EXPECT_LE(report.iterations, 2 * fresh.iterations) << report;
    EXPECT_LE(now.true_residual(), 1.001e-8);
  }
}

TEST(Saddles, WhatOnlyLooksLikeOneGoesToFactors) {
  // Its blocks are both indefinite.
  const Matrix a = changed(gallery("poisson5", 60), [](auto i, auto j, double value) {
    return i == j ? std::log10(rough(i, 0)) + 0.3 : value;
  });
  EXPECT_EQ(expect_converged(System<double>(a), {}).method, Method::direct);
  // No row of a cyclic shift is a constraint.
  std::vector<Triplet> shift(3000);
  for (std::int64_t i = 0; i < 3000; ++i) shift[i] = {i, (i + 1) % 3000, 1};
  const Report report =
      expect_converged(System<double>(reference::from_triplets(3000, 3000, shift)), {});
  EXPECT_TRUE(report.method == Method::direct && report.attempts.empty()) << report;
}

TEST(Saddles, ErrorsNameWhatIsMissing) {
  const System<double> scalar(tridiagonal(30));
  EXPECT_ERROR(LinAlgError, "give the hint fields", scalar.solve({.precond = Precond::schur}));
  const System<double> small(darcy(5, 1, 1).a);
  EXPECT_ERROR(ValueError, "a row for each of the 25 pressures",
               small.solve({.precond = Precond::schur, .settings = {{"schur", "pressure-mass"}}}));
  EXPECT_ERROR(ValueError, "auto, diagonal, product, commutator or pressure-mass",
               small.solve({.settings = {{"schur", "lsc"}}}));
}

}  // namespace
