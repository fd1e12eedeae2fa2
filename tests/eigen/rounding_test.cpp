// Problems in which rounding tempts an eigensolver to accept a wrong pair.

#include <numbers>

#include <cusk/dense.hpp>

#include "eigen/pairs.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Which;

// Of a string with n inner nodes, from 1.
double string_mode(int64_t n, int64_t number) {
  const double angle = std::numbers::pi * static_cast<double>(number) / static_cast<double>(n + 1);
  return std::pow(2 * std::sin(angle / 2), 2);
}

Vector string_modes(int64_t n, double shift = 0) {
  Vector all;
  for (int64_t number = 1; number <= n; ++number) all.emplace_back(shift + string_mode(n, number));
  return all;
}

Csr<double> pinned_string(int64_t n, double penalty) {
  Vector ends(n);
  ends.front() = ends.back() = penalty;
  return to_device<double>(add(tridiagonal(n), reference::diagonal_matrix(ends)));
}

TEST(Rounding, PenaltyRowsHideNoOtherValue) {
  for (const int64_t n : {20, 400}) {
    for (const double penalty : {1e12, 1e16, 1e20, 1e30}) {
      SCOPED_TRACE(testing::Message() << n << ' ' << penalty);
      const auto a = pinned_string(n, penalty);
      const Vector lowest = best(string_modes(n - 2), 4, [](Complex z) { return -z.real(); });
      const Vector highest{string_mode(n - 2, n - 3), string_mode(n - 2, n - 2), penalty, penalty};
      const auto expect = [&](const Vector& expected, const Array<double>& values,
                              const linalg::EigenReport& report) {
        EXPECT_TRUE(report.converged()) << report;
        const std::vector<double> rising = sort(values).to_vector();
        for (int i = 0; i < 4; ++i) EXPECT_NEAR(rising[i] / expected[i].real(), 1, 1e-7) << report;
      };
      for (const Which which : {Which::largest, Which::smallest}) {
        const auto pairs = linalg::eigsh(a, 4, {.which = which, .maxiter = 100});
        expect(which == Which::largest ? highest : lowest, pairs.eigenvalues, pairs.report);
      }
      // The penalties swamp the other singular values, and the report must say so.
      const auto huge = linalg::svds(a, 2);
      EXPECT_TRUE(huge.report.converged()) << huge.report;
      EXPECT_NEAR(huge.s(1).item() / penalty, 1, 1e-7);
      const auto more = linalg::svds(a, 4, {.maxiter = 100});
      const std::vector<double> s = sort(more.s).to_vector();
      const bool is_right = std::ranges::equal(
          s, highest, [](double x, Complex z) { return std::abs(x / z.real() - 1) < 1e-7; });
      EXPECT_EQ(more.report.converged(), is_right) << more.report;
    }
  }
}

TEST(Rounding, AThinPlateIsMostlyPenaltyRows) {
  const auto a = sparse::kronsum(to_device<double>(tridiagonal(200)), pinned_string(3, 1e30));
  const Vector all = string_modes(200, 2);
  const auto expect = [&](const linalg::EigsOptions& options, double near) {
    const auto found = linalg::eigsh(a, 4, options);
    EXPECT_TRUE(found.report.converged()) << found.report;
    EXPECT_TRUE(are_among(to_reference(found.eigenvalues),
                          best(all, 4, [&](Complex z) { return -std::abs(z - near); }), 1e-7));
  };
  expect({.which = Which::smallest}, 0);
  expect({.sigma = 0}, 0);
  expect({.sigma = 3.1}, 3.1);
}

TEST(Rounding, TheValuesAreThoseNearestToSigmaItself) {
  const auto a = to_device<float>(tridiagonal(2000));
  for (const double sigma : {1e-3, string_mode(2000, 20)}) {
    const Vector expected =
        best(string_modes(2000), 5, [&](Complex z) { return -std::abs(z - sigma); });
    const auto general = linalg::eigs(a, 5, {.sigma = sigma});
    const auto hermitian = linalg::eigsh(a, 5, {.sigma = sigma});
    EXPECT_TRUE(general.report.converged() && hermitian.report.converged()) << general.report;
    EXPECT_TRUE(are_among(to_reference(general.eigenvalues), expected, 1e-5));
    EXPECT_TRUE(are_among(to_reference(hermitian.eigenvalues), expected, 1e-5));
  }
}

TEST(Rounding, TheSigmaOfAGeneralMatrixMayBeAnEigenvalue) {
  std::vector<Triplet> triplets(100);
  for (int64_t i = 0; i < 100; ++i) triplets[i] = {i, i, static_cast<double>(i)};
  for (int64_t i = 1; i < 100; ++i) triplets.push_back({i - 1, i, 0.7});
  const auto found = linalg::eigs(to_device<double>(reference::from_triplets(100, 100, triplets)),
                                  3, {.sigma = 50});
  EXPECT_TRUE(found.report.converged()) << found.report;
  EXPECT_TRUE(are_among(to_reference(found.eigenvalues), {49, 50, 51}, 1e-6));
  EXPECT_TRUE(linalg::eigsh(0.0 * sparse::eye<double>(100), 3, {.sigma = 0}).report.converged());
}

TEST(Rounding, AToleranceBelowItCostsNoMoreSteps) {
  const auto a = to_device<double>(tridiagonal(300));
  const auto at = linalg::eigsh(a, 3, {.tol = 1e-16});
  const auto below = linalg::eigsh(a, 3, {.tol = 1e-30});
  EXPECT_TRUE(below.report.converged()) << below.report;
  EXPECT_EQ(below.report.products, at.report.products);
  const Vector expected = best(string_modes(300), 3, [](Complex z) { return z.real(); });
  EXPECT_TRUE(are_among(to_reference(below.eigenvalues), expected, 1e-12));
}

TEST(Rounding, AValueBelowTheEpsilonOfItsTypeIsStillFound) {
  const auto found =
      linalg::eigsh(to_device<float>(tridiagonal(20'000)), 1, {.which = Which::smallest});
  EXPECT_TRUE(found.report.converged()) << found.report;
  EXPECT_NEAR(found.eigenvalues.item() / string_mode(20'000, 1), 1, 1e-5);
  EXPECT_EQ(found.report.note, "");
}

TEST(Rounding, TheReportNamesValuesThatAreLostInIt) {
  Vector ends(100);
  ends.front() = ends.back() = -1;
  const auto free = to_device<double>(add(tridiagonal(100), reference::diagonal_matrix(ends)));
  const auto found = linalg::eigsh(as_function(free), 2, {.which = Which::smallest});
  EXPECT_TRUE(contains(to_string(found.report), "1 of the values cannot be told from zero"));
  EXPECT_TRUE(are_among(to_reference(found.eigenvalues), {0, string_mode(99, 1)}, 1e-12));
}

// The eigenvalue just below sigma is not wanted, and dwarfs the others in the inverse.
TEST(Rounding, TheValuesAboveASigmaThatIsNearlyAnEigenvalue) {
  const auto found = linalg::eigsh(to_device<double>(tridiagonal(100)), 2,
                                   {.sigma = string_mode(100, 30) + 1e-7, .which = Which::largest});
  EXPECT_TRUE(found.report.converged()) << found.report;
  EXPECT_TRUE(are_among(to_reference(found.eigenvalues),
                        {string_mode(100, 31), string_mode(100, 32)}, 1e-9));
}

}  // namespace
