// Matrices far from normal, which have small residuals far from any eigenvalue.

#include <numbers>

#include <cusk/dense.hpp>

#include "eigen/pairs.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Which;

// D P inv(D), where P is stochastic and D's entries span fourteen decades.
Matrix similar_to_stochastic(int64_t n) {
  Random random;
  std::vector<double> d(n);
  for (double& factor : d) factor = std::pow(10, 7 * random.value().real());
  std::vector<Triplet> triplets;
  for (int64_t i = 0; i < n; ++i) {
    for (int step = 0; step < 8; ++step) {
      const int64_t j = random.integer(0, n - 1);
      triplets.push_back({i, j, d[i] / d[j] / 8});
    }
  }
  return reference::from_triplets(n, n, triplets);
}

// A random walk that drifts to the right, and stays where it would leave.
Matrix drifting_chain(int64_t n) {
  Vector ends(n);
  ends.front() = 0.2;
  ends.back() = 0.6;
  return add(tridiagonal(n, 0.2, 0.2, 0.6), reference::diagonal_matrix(ends));
}

Vector rightmost_of_chain(int64_t n) {
  Vector values{1};
  for (int j = 1; j < 4; ++j) {
    const double angle = std::numbers::pi * j / static_cast<double>(n);
    values.emplace_back(0.2 + 2 * std::sqrt(0.12) * std::cos(angle));
  }
  return values;
}

template <class T>
struct Condition : testing::Test {};
TYPED_TEST_SUITE(Condition, Scalars);

TYPED_TEST(Condition, OtherUnitsChangeNoEigenvalue) {
  using T = TypeParam;
  const auto a = to_device<T>(similar_to_stochastic(400));
  for (const auto& found : {linalg::eigs(a, 1), linalg::eigs(a, 1, {.sigma = 1.1}),
                            linalg::eigs(a.to_dense(), 1, {.which = Which::largest})}) {
    const Vector values = to_reference(found.eigenvalues);
    expect_pairs(to_reference(a), unit_mass(400), values, batch_of(found.eigenvectors)[0],
                 found.report, default_rtol<T>, epsilon<T>);
    EXPECT_TRUE(are_among(values, {1}, 10 * default_rtol<T>)) << found.report;
  }
}

TYPED_TEST(Condition, ADriftIsBalancedAway) {
  using T = TypeParam;
  const auto found = linalg::eigs(to_device<T>(drifting_chain(200)), 4, {.which = Which::largest});
  EXPECT_TRUE(found.report.converged()) << found.report;
  EXPECT_TRUE(
      are_among(to_reference(found.eigenvalues), rightmost_of_chain(200), 10 * default_rtol<T>));
  EXPECT_LE(std::ranges::max(found.report.error_estimates), 1e-3);
}

// A function has no entries to balance.
TEST(Condition, AnIllConditionedValueIsRightOrNotConverged) {
  const auto expect = [](const Matrix& matrix, const Vector& expected) {
    const auto a = to_device<double>(matrix);
    const LinearOperator<double> without_adjoint(
        a.shape(), [&](const Array<const double>& x, Array<double>& y) { matmul(a, x, y); });
    for (const LinearOperator<double>& function : {as_function(a), without_adjoint}) {
      const auto found =
          linalg::eigs(function, std::ssize(expected), {.which = Which::largest, .maxiter = 300});
      EXPECT_TRUE(!found.report.converged() ||
                  are_among(to_reference(found.eigenvalues), expected, 1e-3))
          << found.report;
    }
  };
  expect(similar_to_stochastic(400), {1});
  expect(drifting_chain(200), rightmost_of_chain(200));
}

// Rotations hide the drift from any diagonal scaling.
TEST(Condition, TheReportNamesAValueThatBalancingCannotMend) {
  const Matrix turns = kron(unit_mass(100), from_dense(2, {0.6, 0.8, -0.8, 0.6}));
  const Matrix twins = kron(drifting_chain(100), from_dense(2, {1, 0, 0, 0}));
  const Matrix others = kron(transpose(drifting_chain(100)), from_dense(2, {0, 0, 0, 0.999}));
  const auto a = to_device<double>(matmul(matmul(turns, add(twins, others)), transpose(turns)));
  const auto found = linalg::eigs(a, 4, {.which = Which::largest});
  EXPECT_EQ(found.report.status, Status::stagnated) << found.report;
  EXPECT_TRUE(contains(found.report.reason, "ill-conditioned"));
  EXPECT_GT(std::ranges::max(found.report.error_estimates), 1e-3);
}

TEST(Condition, AWellConditionedFunctionConverges) {
  const auto a = to_device<double>(drifting_chain(24));
  const auto found = linalg::eigs(as_function(a), 4, {.which = Which::largest, .ncv = 16});
  EXPECT_TRUE(found.report.converged()) << found.report;
  EXPECT_TRUE(are_among(to_reference(found.eigenvalues), rightmost_of_chain(24), 1e-4));
}

}  // namespace
