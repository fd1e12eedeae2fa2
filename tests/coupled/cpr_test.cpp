#include "coupled/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Preconditioner;

std::string pressure_in(const Report& report) { return report.nested.at(0); }

// The equations keep their order.
Coupled with_pressure_last(Coupled system, int size) {
  reference::Indices rows;
  reference::Indices columns;
  for (std::int64_t i = 0; i < system.a.rows; ++i) {
    rows.push_back(i);
    columns.push_back(i - i % size + (i + 1) % size);
  }
  system.a = reference::submatrix(system.a, rows, columns);
  for (auto cell = system.solution.begin(); cell != system.solution.end(); cell += size) {
    std::rotate(cell, cell + 1, cell + size);
  }
  return system;
}

Coupled by_kind(const Coupled& system, int size) {
  reference::Indices order;
  for (int kind = 0; kind < size; ++kind) {
    for (std::int64_t i = kind; i < system.a.rows; i += size) order.push_back(i);
  }
  return system.reordered(order);
}

TEST(Cpr, FindsTheCellsAndThePressure) {
  for (int size = 2; size <= 6; ++size) {
    const Coupled system = reservoir({.n = size < 4 ? 35 : 24, .phases = size}).solved();
    const std::string of_cell = " of a cell's " + std::to_string(size);
    EXPECT_EQ(pressure_in(expect_solved_by(Precond::cpr, system, 30)),
              "cpr: the pressure is unknown 0" + of_cell);
    EXPECT_EQ(pressure_in(expect_solved_by(Precond::cpr, with_pressure_last(system, size), 30)),
              "cpr: the pressure is unknown " + std::to_string(size - 1) + of_cell);
  }
}

TEST(Cpr, TakesAnyUnitsAndNumberingByKind) {
  const Coupled system = reservoir();
  const Coupled pressure_last = with_pressure_last(system, 2);
  expect_solved_by(Precond::cpr, pressure_last.in_units(1e-4, 1e5), 30);
  expect_solved_by(Precond::cpr, pressure_last.in_units(-800, 1e7), 30);
  expect_solved_by<double, std::int64_t>(Precond::cpr, by_kind(system, 2), 30);
  expect_solved_by<float>(Precond::cpr, reservoir({.storage = 300, .decades = 1}), 30);

  // Here only the hint shows the cells: each hundred of them is numbered by kind.
  reference::Indices order;
  for (std::int64_t i = 0; i < system.a.rows; ++i) {
    order.push_back(i - i % 200 + 2 * (i % 100) + i % 200 / 100);
  }
  const Coupled in_runs = system.reordered(order);
  const Report hinted =
      expect_solved_by(Precond::cpr, in_runs, 30, {.hints = {{"fields", asarray(in_runs.fields)}}});
  EXPECT_TRUE(hinted.unused_options.empty()) << hinted;
}

TEST(Cpr, TakesLongStepsAndCapillarity) {
  expect_solved_by(Precond::cpr, reservoir({.storage = 0.1}), 45);
  expect_solved_by(Precond::cpr, reservoir({.capillarity = 1e5}), 35);
  expect_solved_by(Precond::cpr, reservoir({.decades = 8}), 60);
}

// Without fluxes of saturation, the weights decouple the pressure exactly.
TEST(Cpr, IsTheInverseWhereItsStagesAreExact) {
  const Matrix cell = from_dense(2, {1, 3, 2, -5});
  const Matrix flux = from_dense(2, {1, 0, 0.25, 0});
  const Matrix a =
      add(kron(reference::diagonal_matrix(Vector(20, 1)), cell), kron(tridiagonal(20), flux));
  Preconditioner<double> m(to_device<double>(reference::scale(3, a)),
                           {.precond = Precond::cpr, .settings = {{"field.method", "direct"}}});
  m.update(to_device<double>(a));
  EXPECT_LE(reference::relative_error(entries_of<double>(m).data,
                                      reference::to_dense(reference::block_jacobi(a, 40))),
            1e-12);
}

TEST(Cpr, HasAnAdjoint) {
  const Coupled system = with_pressure_last(reservoir({.n = 5, .phases = 3}), 3).in_units(1, 1e5);
  expect_exact_adjoint(
      Preconditioner<double>(to_device<double>(system.a),
                             {.precond = Precond::cpr, .settings = {{"field.method", "direct"}}}),
      1e-10);
}

TEST(Cpr, AnUpdateTakesTheIterationsOfASetUp) {
  const Coupled first = reservoir();
  const Coupled next = reservoir({.storage = 1, .decades = 3.5});
  const System<double> system(next.a, next.b);
  Solver<double> solver(to_device<double>(first.a));
  solver.update(system.a);
  const Report report = solver.solve(system.b, system.x);
  EXPECT_TRUE(report.converged() && report.precond == Precond::cpr) << report;
  EXPECT_LE(system.true_residual(), 1.001e-8);
  EXPECT_LE(report.iterations, expect_converged(system, {}).iterations * 3 / 2);
}

TEST(Cpr, LeavesOtherBlockSystemsToMultigrid) {
  const Matrix drift = gallery("convdiff7", 11);
  const Matrix reactions =
      add(kron(drift, reference::diagonal_matrix({1, 2})),
          kron(reference::diagonal_matrix(Vector(drift.rows, 1)), from_dense(2, {2, -3, 2, 1})));
  EXPECT_EQ(expect_converged(System<double>(reactions), {}).precond, Precond::amg);
}

TEST(Cpr, ErrorsNameTheCause) {
  EXPECT_ERROR(LinAlgError, "found no cells",
               System<double>(tridiagonal(31)).solve({.precond = Precond::cpr}));
  EXPECT_ERROR(ValueError, "only real",
               System<Complex>(tridiagonal(30)).solve({.precond = Precond::cpr}));
  const Matrix singular = changed(reservoir({.n = 6}).a, [](auto i, auto j, double value) {
    return i / 2 == 7 && j == 15 ? 0 : value;
  });
  EXPECT_ERROR(LinAlgError, "row 15: its cell's block is singular",
               System<double>(singular).solve(
                   {.precond = Precond::cpr, .precond_options = {.block_size = 2}}));
}

}  // namespace
