#include "linalg/fields.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Hints;
using Names = std::vector<std::string>;

TEST(Hints, CoordinatesGiveASolidItsRigidBodyModes) {
  const System<double> system(gallery("elasticity", 10));
  const Report with_modes =
      expect_solved(system, 30, {.near_null_space = linalg::rigid_body_modes(grid_points(10))});
  const Array<double> points = grid_points(10);
  Solver solver(system.a, {.hints = {{"coordinates", points}}});
  // The solver has a copy.
  points.assign(not_a_number);
  solver.update(system.a + sparse::eye(3000, 3000, 2999) * 0.0 +
                sparse::eye(3000, 3000, -2999) * 0.0);
  solver.update(system.a);
  system.x.assign(0);
  const Report report = solver.solve(system.b, system.x);
  EXPECT_EQ(report.history, with_modes.history);
  EXPECT_TRUE(report.unused_options.empty()) << report;
  EXPECT_EQ(
      expect_solved(system, 30, {.hints = {{"coordinates", astype<int>(grid_points(10))}}}).history,
      with_modes.history);
}

TEST(Hints, ThoseThatNothingUsedAreNamed) {
  const System<double> system(gallery("poisson7", 14));
  const std::int64_t n = system.b.size();
  const Hints all{{"coordinates", grid_points(14)},
                  {"fields", zeros<std::uint8_t>(n)},
                  {"nodes", arange(n)},
                  {"prolongator", sparse::eye(n, 9)},
                  {"mass", sparse::eye<float>(n)},
                  {"pressure_mass", sparse::eye(n)}};
  const Report report = expect_solved(system, 20, {.hints = all});
  EXPECT_EQ(report.unused_options,
            (Names{"coordinates", "fields", "mass", "nodes", "pressure_mass", "prolongator"}));
  EXPECT_EQ(report.history, expect_solved(system, 20).history);
  EXPECT_EQ(expect_solved(system, 20,
                          {.precond = Precond::amg,
                           .hints = {{"gradient", ones<double>({n, 4})},
                                     {"coordinates", ones<float>({4, 2})}}})
                .unused_options,
            (Names{"coordinates", "gradient"}));
}

TEST(Hints, AWrongOneIsNamed) {
  const System<double> system(tridiagonal(12));
  const auto with = [&](const Hints& hints) { system.solve({.hints = hints}); };
  const auto labels = [](std::int64_t place, double value) {
    const auto all = zeros<double>(12);
    all(place) = value;
    return all;
  };
  EXPECT_ERROR(ValueError, "unknown hint 'coords'; the known ones are coordinates, nodes",
               with({{"coords", ones<double>({4, 3})}}));
  EXPECT_ERROR(ShapeError, "coordinates has shape (3, 4), but needs a row of 2 or 3",
               with({{"coordinates", ones<double>({3, 4})}}));
  EXPECT_ERROR(ShapeError, "coordinates has shape (5, 3)",
               with({{"coordinates", ones<double>({5, 3})}}));
  EXPECT_ERROR(ValueError, "row 2 of the hint coordinates holds a NaN",
               with({{"coordinates", labels(7, not_a_number).reshape({4, 3})}}));
  EXPECT_ERROR(ShapeError, "fields has shape (11,), but needs an element for each of the 12",
               with({{"fields", zeros<int>(11)}}));
  for (const double bad : {-1.0, 0.5, 64.0, not_a_number}) {
    EXPECT_ERROR(ValueError, "element 5 of the hint fields is no whole number from 0 to 63",
                 with({{"fields", labels(5, bad)}}));
  }
  EXPECT_ERROR(ValueError, "nodes must be an array", with({{"nodes", system.a}}));
  EXPECT_ERROR(ValueError, "not complex128", with({{"nodes", zeros<Complex>(12)}}));
  EXPECT_ERROR(ShapeError, "element 3 of the hint nodes is beyond the 5 rows",
               with({{"nodes", labels(3, 5)}, {"coordinates", ones<double>({5, 2})}}));
  EXPECT_ERROR(ShapeError, "prolongator has shape (11, 4)",
               with({{"prolongator", sparse::eye(11, 4)}}));
  EXPECT_ERROR(ShapeError, "the 4 columns of gradient",
               with({{"gradient", sparse::eye(12, 4)}, {"coordinates", ones<double>({6, 2})}}));
  EXPECT_ERROR(ShapeError, "mass has shape (12, 4), but needs to be square",
               with({{"mass", sparse::eye(12, 4)}}));
  EXPECT_ERROR(ValueError, "entry [0, 0] of the hint mass is NaN",
               with({{"mass", sparse::eye(12) * not_a_number}}));
  EXPECT_ERROR(ValueError, "mass needs a matrix's entries",
               with({{"mass", linalg::identity_operator<double>(12)}}));
  EXPECT_ERROR(ShapeError, "pressure_mass has shape (13, 13)",
               with({{"pressure_mass", sparse::eye(13)}}));
  EXPECT_ERROR(ShapeError, "one of the fields",
               with({{"pressure_mass", sparse::eye(5)}, {"fields", alternating(12)}}));
  with({{"pressure_mass", sparse::eye(6)}, {"fields", alternating(12)}});

  Solver solver(system.a, {.hints = {{"fields", alternating(12)}}});
  EXPECT_ERROR(ShapeError, "fields has shape (12,)",
               solver.update(to_device<double>(tridiagonal(9))));
  EXPECT_TRUE(solver.solve(system.b, system.x).converged());
}

TEST(Hints, ReachTheEigensolversMultigrid) {
  const auto a = sparse::gallery::elasticity(10);
  const auto lowest = [&](const Hints& hints) {
    return linalg::eigsh(a, 2, {.which = linalg::Which::smallest, .hints = hints}).report;
  };
  const linalg::EigenReport report =
      lowest({{"coordinates", grid_points(10)}, {"fields", zeros<int>(3000)}});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LT(report.iterations, lowest({}).iterations);
  EXPECT_EQ(report.unused_options, Names{"fields"});
  EXPECT_ERROR(ShapeError, "the hint nodes has shape (7,)", lowest({{"nodes", zeros<int>(7)}}));
}

}  // namespace
