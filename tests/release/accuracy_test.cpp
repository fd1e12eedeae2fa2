#include <cusk/linalg.hpp>

#include "release/values.hpp"

namespace {

using namespace cusk;

TEST(Accuracy, ReportsEstimateTheError) {
  const sparse::Csr<double> a = sparse::gallery::poisson5(20);
  const linalg::Report report = linalg::Solver(a).solve(ones(400), zeros(400));
  EXPECT_LE(report.error_estimate.value_or(1), 1e-4);
  EXPECT_FALSE(report.limited_by_precision);
  EXPECT_EQ(to_string(linalg::Status::inaccurate), "inaccurate");
  EXPECT_EQ(linalg::eigsh(a, 2).report.error_estimates.size(), 2U);
  EXPECT_TRUE(sparse::is_symmetric(a, {.up_to_rounding = true}));
}

TEST(Accuracy, TheAutomaticMethodForFits) {
  const Array<double> a = asarray<double>({{1, 1.70e9}, {1, 1.71e9}, {1, 1.72e9}});
  const Array<double> x = zeros(2);
  linalg::Solver solver(a, {.method = linalg::Method::least_squares});
  EXPECT_TRUE(solver.solve(asarray<double>({2, 3, 4}), x).converged());
  EXPECT_NEAR(x(0).item(), -168, 1e-3);
  EXPECT_EQ(linalg::parse_method("least-squares"), linalg::Method::least_squares);
}

TEST(Accuracy, ANearlySingularMatrixIsSolvedOnRequest) {
  const Array<double> a = asarray<double>({{1, 1}, {1, 1 + 0x1p-52}});
  EXPECT_THROW(linalg::solve(a, ones(2)), linalg::LinAlgError);
  EXPECT_EQ(linalg::solve(a, ones(2), {.allow_ill_conditioned = true})(0).item(), 1);
}

}  // namespace
