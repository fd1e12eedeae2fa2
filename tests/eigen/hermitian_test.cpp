// eigsh and lobpcg.

#include <cusk/dense.hpp>

#include "eigen/spectra.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinAlgError;
using linalg::Which;

template <class T>
struct Hermitian : testing::Test {
  static constexpr int64_t n = 196;
  const Csr<T> indefinite =
      to_device<T>(rescaled<T>(reference::gallery("poisson5", 14))) - T(15) * sparse::eye<T>(n);

  Vector spectrum(const Matrix& m) const {
    return hermitian_eigenvalues(densified(to_reference(indefinite)), densified(m));
  }
};
TYPED_TEST_SUITE(Hermitian, Scalars);

// The overlaps that Gram-Schmidt leaves must not build up.
TEST(Hermitian, ManyRestartsKeepATightTolerance) {
  const auto a = sparse::gallery::poisson5(60);
  const Matrix m = unit_mass(a.shape(0));
  for (const double tol : {1e-8, 1e-13}) {
    const auto found =
        linalg::eigsh(as_function(a), 6, {.which = Which::largest, .ncv = 16, .tol = tol});
    EXPECT_GT(found.report.iterations, 50);
    expect_spectrum(a, m, found, best(grid_eigenvalues(60, 2), 6, rising));
    EXPECT_LE(std::ranges::max(found.report.residuals), 8 * tol + 800 * epsilon<double>);
  }
}

TYPED_TEST(Hermitian, EitherEndAndAroundAShift) {
  const auto& a = this->indefinite;
  for (const bool has_mass : {false, true}) {
    SCOPED_TRACE(has_mass);
    const Matrix m = has_mass ? banded_mass(this->n) : unit_mass(this->n);
    const Vector all = this->spectrum(m);
    const auto expect = [&](linalg::EigsOptions options,
                            const std::function<double(Complex)>& score) {
      if (has_mass) options.M = to_device<TypeParam>(m);
      const auto found = linalg::eigsh(a, 5, options);
      EXPECT_TRUE(std::ranges::is_sorted(found.eigenvalues.to_vector()));
      expect_spectrum(a, m, found, best(all, 5, score));
    };
    expect({}, [](Complex z) { return std::abs(z); });
    expect({.which = Which::largest}, rising);
    expect({.which = Which::smallest}, falling);
    expect({.which = Which::smallest_magnitude}, [](Complex z) { return -std::abs(z); });
    expect({.sigma = 2.5}, [](Complex z) { return -std::abs(z - 2.5); });
    expect({.sigma = 9.5, .which = Which::smallest_magnitude},
           [](Complex z) { return std::abs(z - 9.5); });
    expect({.sigma = 2.5, .which = Which::largest}, [](Complex z) { return 1 / (z.real() - 2.5); });
  }
}

TYPED_TEST(Hermitian, FunctionsAndDenseMatrices) {
  const auto& a = this->indefinite;
  const Matrix m = unit_mass(this->n);
  const Vector all = this->spectrum(m);
  expect_spectrum(a, m, linalg::eigsh(as_function(a), 3, {.which = Which::smallest}),
                  best(all, 3, falling));
  expect_spectrum(a, m, linalg::eigsh(as_function(a), 3, {.sigma = -16}), best(all, 3, falling));
  expect_spectrum(a, m, linalg::eigsh(a.to_dense(), 3, {.which = Which::largest}),
                  best(all, 3, rising));
  expect_spectrum(a, m, linalg::eigsh(a, this->n), all);
}

TYPED_TEST(Hermitian, AnInvariantSubspaceIsNoEnd) {
  using T = TypeParam;
  Vector diagonal(300, 3);
  const Matrix m = unit_mass(300);
  auto a = to_device<T>(reference::diagonal_matrix(diagonal));
  expect_spectrum(a, m, linalg::eigsh(a, 4), Vector(4, 3));
  for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i] = i % 30 == 0 ? 7 : 2;
  a = to_device<T>(reference::diagonal_matrix(diagonal));
  expect_spectrum(a, m, linalg::eigsh(a, 4), Vector(4, 7));
  a = T(0) * a;
  expect_spectrum(a, m, linalg::eigsh(a, 4), Vector(4, 0));
}

TYPED_TEST(Hermitian, LobpcgAtEitherEnd) {
  using T = TypeParam;
  Random random;
  const auto x = random_matrices<T>({1, this->n, 4}, random)(0);
  const Matrix unit = unit_mass(this->n);
  expect_spectrum(this->indefinite, unit, linalg::lobpcg(this->indefinite, x),
                  best(this->spectrum(unit), 4, rising));
  const Matrix m = banded_mass(this->n);
  expect_spectrum(this->indefinite, m,
                  linalg::lobpcg(this->indefinite, x, {.B = to_device<T>(m), .largest = false}),
                  best(this->spectrum(m), 4, falling));
}

TEST(Hermitian, LobpcgTakesAPreconditionerAndConstraints) {
  const auto a = sparse::gallery::poisson5(40);
  Random random;
  const auto x = random_matrices<double>({1, 1600, 3}, random)(0);
  const linalg::Preconditioner cycle(a, Precond::amg);
  const auto first = linalg::lobpcg(a, x, {.M = cycle, .largest = false});
  const Vector lowest = best(grid_eigenvalues(40, 2), 6, falling);
  expect_spectrum(a, unit_mass(1600), first, {lowest.begin(), lowest.begin() + 3});
  EXPECT_LT(first.report.iterations, 50);
  const auto next = linalg::lobpcg(a, x, {.M = cycle, .Y = first.eigenvectors, .largest = false});
  EXPECT_TRUE(next.report.converged()) << next.report;
  EXPECT_TRUE(are_among(to_reference(next.eigenvalues), {lowest.begin() + 3, lowest.end()}, 1e-10));
}

TEST(Hermitian, RepeatedEigenvaluesComeInFull) {
  // The eleventh to the seventeenth are one of its own and a sixfold one.
  const auto a = sparse::gallery::poisson7(12);
  const Vector all = grid_eigenvalues(12, 3);
  for (const int64_t k : {4, 10, 17}) {
    expect_spectrum(a, unit_mass(1728), linalg::eigsh(a, k), best(all, k, rising));
    expect_spectrum(a, unit_mass(1728), linalg::eigsh(a, k, {.sigma = 0}), best(all, k, falling));
  }
}

TEST(Hermitian, TheSmallestOfALargeMatrixJustWork) {
  const auto cube = sparse::gallery::poisson7(24);
  const auto by_cycles = linalg::eigsh(cube, 10, {.which = Which::smallest});
  EXPECT_EQ(by_cycles.report.method, "lobpcg with amg");
  EXPECT_LT(by_cycles.report.iterations, 60);
  expect_spectrum(cube, unit_mass(cube.shape(0)), by_cycles,
                  best(grid_eigenvalues(24, 3), 10, falling));

  const auto string = to_device<double>(tridiagonal(2000));
  const auto by_shift = linalg::eigsh(string, 4, {.which = Which::smallest});
  EXPECT_TRUE(contains(by_shift.report.method, "inverted by factors"));
  expect_spectrum(string, unit_mass(2000), by_shift, best(grid_eigenvalues(2000, 1), 4, falling));
}

TEST(Hermitian, TheSmallestMayBeZeroOrNegative) {
  for (const int64_t n : {30, 110}) {
    const Vector all = best(grid_eigenvalues(n, 2), 4, falling);
    for (const double shift : {all[0].real(), 1.5 * all[0].real(), 0.5}) {
      SCOPED_TRACE(std::to_string(n) + " " + std::to_string(shift));
      const auto a = sparse::gallery::poisson5(n) - shift * sparse::eye<double>(n * n);
      Vector expected = all;
      for (Complex& value : expected) value -= shift;
      expect_spectrum(a, unit_mass(n * n), linalg::eigsh(a, 4, {.which = Which::smallest}),
                      expected);
    }
  }
}

TEST(Hermitian, ASigmaMayBeAnEigenvalue) {
  Vector diagonal(100);
  for (int i = 0; i < 100; ++i) diagonal[i] = i;
  const auto a = to_device<double>(reference::diagonal_matrix(diagonal));
  expect_spectrum(a, unit_mass(100), linalg::eigsh(a, 3, {.sigma = 50}), {49, 50, 51});
}

TEST(Hermitian, AnyScaleWorks) {
  for (const double scale : {1e-250, 1e250}) {
    const auto a = scale * sparse::gallery::poisson5(12);
    for (const Which which : {Which::largest, Which::smallest_magnitude}) {
      const auto found = linalg::eigsh(a, 3, {.which = which});
      EXPECT_TRUE(found.report.converged()) << found.report;
      EXPECT_TRUE(are_among(
          to_reference(eval(found.eigenvalues / scale)),
          best(grid_eigenvalues(12, 2), 3, which == Which::largest ? rising : falling), 1e-8));
    }
  }
}

TEST(Hermitian, ResultsRepeatBitForBit) {
  const auto a = sparse::gallery::fem15(22);
  for (const Which which : {Which::largest, Which::smallest}) {
    EXPECT_EQ(linalg::eigsh(a, 3, {.which = which}).eigenvectors.to_vector(),
              linalg::eigsh(a, 3, {.which = which}).eigenvectors.to_vector());
  }
}

TEST(Hermitian, AFailureIsAStatus) {
  const auto a = to_device<double>(tridiagonal(3000));
  const auto cut_short = linalg::eigsh(a, 2, {.maxiter = 2});
  EXPECT_EQ(cut_short.report.status, Status::iteration_limit);
  EXPECT_TRUE(contains(cut_short.report.reason, "raise maxiter"));
  EXPECT_GT(cut_short.report.residuals[0], 1e-6);
  EXPECT_EQ(linalg::lobpcg(a, sparse::gallery::rhs(3000), {.maxiter = 2}).report.status,
            Status::iteration_limit);

  const LinearOperator<double> broken(a.shape(), [](const Array<const double>& /*x*/,
                                                    Array<double>& y) { y.assign(not_a_number); });
  EXPECT_EQ(linalg::eigsh(broken, 2).report.status, Status::not_finite);
  const auto lopsided = as_function(sparse::gallery::convdiff7(6));
  EXPECT_FALSE(linalg::eigsh(lopsided, 2, {.maxiter = 50}).report.converged());
}

TEST(Hermitian, NamesWhatItRefuses) {
  const auto a = sparse::gallery::poisson5(10);
  EXPECT_ERROR(ValueError, "k must be", linalg::eigsh(a, 0));
  EXPECT_ERROR(ValueError, "k must be", linalg::eigsh(a, 101));
  EXPECT_ERROR(ValueError, "ncv must be", linalg::eigsh(a, 5, {.ncv = 5}));
  EXPECT_ERROR(LinAlgError, "try eigs", linalg::eigsh(sparse::gallery::convdiff7(4)));
  EXPECT_ERROR(ShapeError, "square", linalg::eigsh(a(slice(50))));
  EXPECT_ERROR(ValueError, "A[0, 0] is NaN", linalg::eigsh(not_a_number * a));
  EXPECT_ERROR(ValueError, "sigma is NaN", linalg::eigsh(a, 2, {.sigma = not_a_number}));
  EXPECT_ERROR(ShapeError, "v0 has shape (3,)", linalg::eigsh(a, 2, {.v0 = ones<double>(3)}));
  EXPECT_ERROR(LinAlgError, "M is not positive definite", linalg::eigsh(a, 2, {.M = -a}));
  EXPECT_ERROR(LinAlgError, "M is not positive definite",
               linalg::eigsh(a, 2, {.M = to_device<double>(tridiagonal(100, 2, 1, 2))}));
  EXPECT_ERROR(ValueError, "not independent", linalg::lobpcg(a, ones<double>({100, 2})));
}

}  // namespace
