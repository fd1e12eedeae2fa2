// eigsh where the wanted values are crowded, so that it takes a Chebyshev filter.

#include <cusk/dense.hpp>

#include "eigen/spectra.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Which;

double modulus(Complex value) { return std::abs(value); }

Vector shifted(Vector values, double shift) {
  for (Complex& value : values) value += shift;
  return values;
}

template <class T>
void expect_filtered(const Csr<T>& a, const linalg::EigsOptions& options, const Vector& expected) {
  const auto found = linalg::eigsh(a, std::ssize(expected), options);
  EXPECT_EQ(found.report.method, "lanczos with a Chebyshev filter");
  expect_spectrum(a, unit_mass(a.shape(0)), found, expected);
}

template <class T>
struct Filters : testing::Test {};
TYPED_TEST_SUITE(Filters, Scalars);

// The grid's spectrum is (0, 8), symmetric, and mostly double.
TYPED_TEST(Filters, KeepEachEndAndEveryCopy) {
  using T = TypeParam;
  const auto grid = to_device<T>(reference::gallery("poisson5", 50));
  for (const double shift : {-9.0, -4.001, -1.0}) {
    SCOPED_TRACE(shift);
    const Csr<T> a = grid + T(static_cast<detail::Real<T>>(shift)) * sparse::eye<T>(2500);
    const Vector all = shifted(grid_eigenvalues(50, 2), shift);
    expect_filtered(a, {.which = Which::largest}, best(all, 6, rising));
    expect_filtered(a, {.which = Which::smallest}, best(all, 6, falling));
    expect_filtered(a, {}, best(all, 6, modulus));
  }
}

TEST(Filters, TakeFarFewerRestartsToATightTolerance) {
  const auto a = sparse::gallery::poisson5(60);
  const linalg::EigsOptions options{.which = Which::largest, .ncv = 16, .tol = 1e-13};
  const auto found = linalg::eigsh(a, 6, options);
  expect_spectrum(a, unit_mass(3600), found, best(grid_eigenvalues(60, 2), 6, rising));
  EXPECT_LE(std::ranges::max(found.report.residuals), 8e-13 + 800 * epsilon<double>);
  const linalg::EigenReport plain = linalg::eigsh(as_function(a), 6, options).report;
  EXPECT_LT(3 * found.report.iterations, plain.iterations);
  EXPECT_GT(found.report.products, 5 * found.report.iterations * 6);
}

TEST(Filters, ServeComplexEntriesAndUnevenRows) {
  using C = std::complex<double>;
  const auto turned =
      to_device<C>(tridiagonal(400, 0, 2, 0)) + C(0, 1) * to_device<C>(tridiagonal(400, 1, 0, -1));
  const Vector all = grid_eigenvalues(400, 1);
  expect_filtered(turned, {.which = Which::largest}, best(all, 3, rising));

  // A star's long row keeps the product from being fused, and its values are within the string's.
  auto star = zeros<double>({600, 600});
  star(0, slice(1, none)) = 0.01;
  star(slice(1, none), 0) = 0.01;
  const auto a =
      sparse::block_diag({to_device<double>(tridiagonal(400)), Csr<double>::from_dense(star)});
  expect_filtered(a, {.which = Which::largest}, best(all, 3, rising));
}

// v0 hides a block from the first round, and the filter then raises it beyond all the others.
TYPED_TEST(Filters, GiveWayToValuesThatTheStartHid) {
  using T = TypeParam;
  const auto grid = to_device<T>(reference::gallery("poisson5", 40));
  const auto v0 = zeros<T>(1601);
  v0(slice(1600)) = sparse::gallery::rhs(1600);
  for (const double hidden : {-1e2, -30.0, 9.0, 1e2}) {
    SCOPED_TRACE(hidden);
    const auto a = sparse::block_diag({grid, to_device<T>(reference::diagonal_matrix({hidden}))});
    Vector all = grid_eigenvalues(40, 2);
    all.emplace_back(hidden);
    expect_filtered(a, {.which = Which::largest, .v0 = v0}, best(all, 4, rising));
  }
}

TEST(Filters, AreLeftOutWhereTheValuesStandApart) {
  Vector diagonal(2000);
  for (int i = 0; i < 2000; ++i) diagonal[i] = std::pow(1.01, i - 2000);
  const auto found = linalg::eigsh(to_device<double>(reference::diagonal_matrix(diagonal)), 10);
  EXPECT_TRUE(found.report.converged()) << found.report;
  EXPECT_EQ(found.report.method, "lanczos");
}

}  // namespace
