#include <thread>

#include <reference/linalg.hpp>

#include <cusk/linalg.hpp>

#include "bindings/callers.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace gallery = sparse::gallery;

// From zero.
Array<double> solved(cusk_solver solver, const Array<double>& b) {
  Array<double> x = zeros<double>(b.shape());
  EXPECT_OK(cusk_solver_solve(solver, described(b), described(x)));
  return x;
}

template <class T>
class CSolvers : public testing::Test {};
TYPED_TEST_SUITE(CSolvers, Scalars);

TYPED_TEST(CSolvers, GiveTheBitsAndTheReportOfCpp) {
  using T = TypeParam;
  const auto a = gallery::poisson5(12).astype<T>();
  const Array<T> b = to_device<T>(Random().vector(144));
  const Array<T> expected = zeros<T>(144);
  const linalg::Report wanted =
      linalg::Solver(a, {.precond = linalg::Precond::ic0, .rtol = 1e-4}).solve(b, expected);

  for (const Device home : {Device::cpu(), Device::current()}) {
    const OwnedSolver solver = solver_of(matrix_of(a));
    ASSERT_OK(cusk_solver_set_option(solver, "precond", "ic0"));
    ASSERT_OK(cusk_solver_set_number(solver, "rtol", 1e-4));
    const Array<T> x = zeros<T>(144, home);
    ASSERT_OK(cusk_solver_solve(solver, described(b.to(home)), described(x)));
    EXPECT_EQ(x.to_vector(), expected.to_vector());
    const cusk_report& report = report_of(solver);
    EXPECT_NEAR(report.relative_residual,
                reference::relative_residual(to_reference(a), to_reference(x), to_reference(b)),
                1e-9);
    EXPECT_EQ(std::tuple(report.converged, report.iterations, report.condition_estimate),
              std::tuple(1, wanted.iterations, wanted.condition_estimate));
    EXPECT_EQ(report.error_estimate, wanted.error_estimate);
    EXPECT_EQ(std::vector(report.history, report.history + report.history_size), wanted.history);
    EXPECT_EQ((std::vector<std::string>{report.status, report.method, report.preconditioner,
                                        report.reason, report.summary}),
              (std::vector<std::string>{"converged", "cg", "ic0", "", to_string(wanted)}));
    EXPECT_TRUE(std::isnan(report.normal_residual));
  }
}

class CSolver : public testing::Test {
 protected:
  double residual(const sparse::Csr<double>& of, const Array<double>& x) const {
    return reference::relative_residual(to_reference(of), to_reference(x), to_reference(b));
  }

  sparse::Csr<double> a = gallery::poisson5(30);
  Array<double> b = gallery::rhs(900);
  OwnedMatrix matrix = matrix_of(a);
  OwnedSolver solver = solver_of(matrix);
};

TEST_F(CSolver, NotConvergingIsNoSuccess) {
  ASSERT_OK(cusk_solver_set_number(solver, "maxiter", 30));
  const auto x = zeros<double>(900, Device::cpu());
  EXPECT_STATUS(CUSK_NOT_CONVERGED, "did not converge",
                cusk_solver_solve(solver, described(b), described(x)));
  EXPECT_EQ(report_of(solver).converged, 0);
  EXPECT_STREQ(report_of(solver).status, "iteration_limit");
  EXPECT_NEAR(report_of(solver).relative_residual, residual(a, x), 1e-12);
  EXPECT_LT(residual(a, x), 0.5);
}

TEST_F(CSolver, OnlyTheLimitsChangeWithoutASetUp) {
  const auto allocations_after = [&](const char* name, const char* value) {
    EXPECT_OK(cusk_solver_set_option(solver, name, value));
    const std::size_t before = memory_stats().allocations;
    EXPECT_OK(cusk_solver_set_up(solver));
    return memory_stats().allocations - before;
  };
  EXPECT_GT(allocations_after("method", "cg"), 0);
  EXPECT_EQ(allocations_after("method", "cg"), 0);
  EXPECT_EQ(allocations_after("rtol", "1e-2"), 0);
  EXPECT_GT(residual(a, solved(solver, b)), 1e-3);
  EXPECT_GT(allocations_after("precond", "amg"), 0);
  allocations_after("rtol", "default");
  EXPECT_LE(residual(a, solved(solver, b)), 1e-8);
  EXPECT_STREQ(report_of(solver).preconditioner, "amg");
}

TEST_F(CSolver, FollowsNewValuesAndAnotherMatrix) {
  ASSERT_OK(cusk_solver_set_option(solver, "precond", "amg"));
  solved(solver, b);
  const sparse::Csr<double> heavier = a + 50.0 * sparse::eye(900);
  ASSERT_OK(cusk_matrix_set_values(matrix, described(heavier.data())));
  ASSERT_OK(cusk_solver_keep_preconditioner(solver, 1));
  EXPECT_LE(residual(heavier, solved(solver, b)), 1e-8);
  const std::int64_t with_the_old = report_of(solver).iterations;

  ASSERT_OK(cusk_solver_keep_preconditioner(solver, 0));
  solved(solver, b);
  EXPECT_LT(2 * report_of(solver).iterations, with_the_old);

  const auto other = to_device<double, std::int64_t>(tridiagonal(900, -1, 3));
  ASSERT_OK(cusk_solver_set_matrix(solver, matrix_of(other)));
  EXPECT_LE(residual(other.astype<double, std::int32_t>(), solved(solver, b)), 1e-8);
}

TEST(CSpaces, ANullSpaceGivesTheSolutionOfLeastNorm) {
  const auto rod = to_device<double>(from_dense(3, {1, -1, 0, -1, 2, -1, 0, -1, 1}));
  const auto a = sparse::block_diag({rod, rod});
  const Vector b{1, 2, -3, 0, 5, -5};
  const OwnedSolver solver = solver_of(matrix_of(a));
  const std::vector<float> both_rods{1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1};
  ASSERT_OK(cusk_solver_set_null_space(solver, described(both_rods), 2));
  const auto x = asarray({7.0, 7.0, 7.0, 0.0, 0.0, 9.0});
  ASSERT_OK(cusk_solver_solve(solver, described(to_device<double>(b)), described(x)));
  EXPECT_LT(
      reference::relative_error(to_reference(x), reference::least_squares(to_reference(a), b)),
      1e-8);
}

TEST(CSpaces, CoordinatesAndModesBothHelpMultigrid) {
  const auto a = gallery::elasticity(8);
  const auto b = gallery::rhs(a.shape(0));
  std::vector<double> points;
  for (int i = 0; i < 512; ++i) {
    for (const int step : {i / 64, i / 8 % 8, i % 8}) points.push_back(step);
  }
  const OwnedSolver solver = solver_of(matrix_of(a));
  ASSERT_OK(cusk_solver_set_option(solver, "precond", "amg"));
  solved(solver, b);
  const std::int64_t plain = report_of(solver).iterations;

  ASSERT_OK(cusk_solver_set_coordinates(solver, described(points), 3));
  const Array<double> x = solved(solver, b);
  EXPECT_LT(3 * report_of(solver).iterations, 2 * plain);

  ASSERT_OK(cusk_solver_set_near_null_space(solver, described(std::vector<double>()), 0));
  solved(solver, b);
  EXPECT_EQ(report_of(solver).iterations, plain);

  const auto modes = linalg::rigid_body_modes(asarray(points).reshape({512, 3})).transpose().copy();
  ASSERT_OK(cusk_solver_set_near_null_space(solver, described(modes), 6));
  EXPECT_EQ(solved(solver, b).to_vector(), x.to_vector());
}

TEST(CHints, ReachAFieldSplitAndMultigrid) {
  const auto a = gallery::elasticity(8);
  const auto b = gallery::rhs(a.shape(0));
  std::vector<std::int32_t> fields(1536);
  std::vector<std::int64_t> nodes(1536);
  std::vector<double> points(1536);
  for (int i = 0; i < 1536; ++i) {
    fields[i] = i % 3;
    nodes[i] = i / 3 + 1;
    points[i] = (i / 3 >> (6 - 3 * (i % 3))) % 8;
  }
  const OwnedSolver solver = solver_of(matrix_of(a));
  ASSERT_OK(cusk_solver_set_option(solver, "precond", "field-split"));
  ASSERT_OK(cusk_solver_set_option(solver, "field.2.precond", "ic0"));
  ASSERT_OK(cusk_solver_set_hint(solver, "fields", described(fields), 1, 0));
  const auto x = zeros<double>(1536);
  linalg::Solver(a, {.precond = linalg::Precond::field_split,
                     .hints = {{"fields", asarray(fields)}},
                     .settings = {{"field.2.precond", "ic0"}}})
      .solve(b, x);
  EXPECT_EQ(solved(solver, b).to_vector(), x.to_vector());

  ASSERT_OK(cusk_solver_set_option(solver, "precond", "amg"));
  ASSERT_OK(cusk_solver_set_option(solver, "field.2.precond", "default"));
  ASSERT_OK(cusk_solver_set_hint(solver, "fields", described(fields), 0, 0));
  ASSERT_OK(cusk_solver_set_hint(solver, "coordinates", described(points), 3, 0));
  ASSERT_OK(cusk_solver_set_matrix_hint(solver, "pressure_mass", matrix_of(a)));
  solved(solver, b);
  EXPECT_TRUE(contains(report_of(solver).summary, "Nothing in this solve used pressure_mass."));

  ASSERT_OK(cusk_solver_set_hint(solver, "nodes", described(nodes), 1, 1));
  EXPECT_OK(cusk_solver_set_up(solver));
  ASSERT_OK(cusk_solver_set_hint(solver, "nodes", described(nodes), 1, 0));
  EXPECT_EQ(cusk_solver_set_up(solver), CUSK_ERROR_SHAPE);
  EXPECT_TRUE(contains(cusk_last_error(), "element 1533 of the hint nodes"));
  EXPECT_EQ(cusk_solver_set_hint(solver, "gradient", described(points), 3, 0), CUSK_ERROR_VALUE);
  EXPECT_EQ(cusk_solver_set_hint(solver, "coordinates", described(points), 5, 0), CUSK_ERROR_SHAPE);
  EXPECT_EQ(cusk_solver_set_matrix_hint(solver, "stiffness", nullptr), CUSK_ERROR_VALUE);
  EXPECT_TRUE(contains(cusk_last_error(), "unknown hint 'stiffness'"));
}

TEST_F(CSolver, FollowsALongQueueOnTheCallersStream) {
  if (Device::current().is_cpu()) GTEST_SKIP() << "the CPU has no streams";
  solved(solver, b);
  const Stream own;
  const StreamScope ordered(own);
  // Only that stream's order puts the solve after this long queue.
  const auto late = zeros<double>(900);
  const auto ballast = empty<double>(1 << 26);
  for (int i = 0; i < 100; ++i) ballast.assign(i);
  late.assign(b);
  const auto x = zeros<double>(900);
  const cusk_array given = described(late);
  const cusk_array solution = described(x);
  cusk_status status = CUSK_ERROR_OTHER;
  std::thread([&] {
    if (cusk_set_stream(own.native()) != CUSK_SUCCESS) return;
    status = cusk_solver_solve(solver, given, solution);
  }).join();
  ASSERT_EQ(status, CUSK_SUCCESS);
  EXPECT_LE(residual(a, x), 1e-8);
}

}  // namespace
