// Dense systems and their factorizations.

#include <thread>

#include <cusk/dense.hpp>

#include "factor/checks.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Trans;

template <class T>
struct Systems : testing::Test {
  Random random;
};
TYPED_TEST_SUITE(Systems, Scalars);

DenseMatrix turned(const DenseMatrix& a, Trans trans) {
  if (trans == Trans::none) return a;
  return trans == Trans::adjoint ? adjoint(a) : transpose(a);
}

// A batch of one serves every item.
void expect_solutions(const Batch& a, const Batch& x, const Batch& b, double tolerance,
                      Trans trans = Trans::none) {
  ASSERT_EQ(x.size(), std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < x.size(); ++i) {
    ASSERT_TRUE(solves(turned(a[i % a.size()], trans), x[i], b[i % b.size()], tolerance)) << i;
  }
}

template <class T>
void expect_solutions(const Array<T>& a, const Array<T>& x, const Array<T>& b,
                      Trans trans = Trans::none) {
  expect_solutions(batch_of(a), batch_of(x), batch_of(b), rounding<T>(a.shape(-1)), trans);
}

TYPED_TEST(Systems, SolveAndInvert) {
  using T = TypeParam;
  for (const Size size : square_sizes) {
    SCOPED_TRACE(to_string(size));
    const auto a = random_matrices<T>(size, this->random);
    const auto before = a.to_vector();
    for (const int64_t columns : {1, 3, 11}) {
      const auto b = random_matrices<T>({size.count, size.rows, columns}, this->random);
      expect_solutions(a, linalg::solve(a, b), b);
      expect_solutions(a(0), linalg::solve(a(0), b), b);
      expect_solutions(a, linalg::solve(a, b(0)), b(0));
    }
    expect_solutions(a, linalg::inv(a), eye<T>(size.rows));
    EXPECT_EQ(a.to_vector(), before);
  }
}

TYPED_TEST(Systems, LuFactorsSolveAgainAndAgain) {
  using T = TypeParam;
  for (const Size size : square_sizes) {
    SCOPED_TRACE(to_string(size));
    const auto a = random_matrices<T>(size, this->random);
    const auto factors = linalg::lu_factor(a);
    for (const Trans trans : {Trans::none, Trans::transpose, Trans::adjoint}) {
      const auto b = random_matrices<T>({2 * size.count, size.rows, 2}, this->random)
                         .reshape({2, size.count, size.rows, 2});
      expect_solutions(a, linalg::lu_solve(factors, b, trans), b, trans);
    }
  }
}

TYPED_TEST(Systems, LuMultipliesBack) {
  using T = TypeParam;
  for (const Size size : any_sizes) {
    SCOPED_TRACE(to_string(size));
    const auto a = random_matrices<T>(size, this->random);
    a(0, slice(), 0) = T(0);
    const auto parts = linalg::lu(a);
    const Batch given = batch_of(a);
    const Batch p = batch_of(parts.p);
    const Batch l = batch_of(parts.l);
    const Batch u = batch_of(parts.u);
    for (int64_t i = 0; i < size.count; ++i) {
      EXPECT_TRUE(is_near(p[i] * l[i] * u[i], given[i], rounding<T>(size.rows)));
      EXPECT_TRUE(has_orthonormal_columns(p[i], 0));
      EXPECT_EQ(triangle(l[i], true).elements, l[i].elements);
      EXPECT_EQ(triangle(u[i], false).elements, u[i].elements);
      // Complex pivots are chosen by |re| + |im|.
      for (const Complex value : l[i].elements) ASSERT_LE(std::abs(value), 1.42);
    }
  }
}

TYPED_TEST(Systems, DeterminantsMatchTheReference) {
  using T = TypeParam;
  for (const Size size : square_sizes) {
    SCOPED_TRACE(to_string(size));
    const Array<T> a = random_matrices<T>(size, this->random) * T(0.5);
    const auto [sign, logarithm] = linalg::slogdet(a);
    const Vector values = to_reference(linalg::det(a));
    const Vector signs = to_reference(sign);
    const Vector logarithms = to_reference(logarithm);
    const Batch given = batch_of(a);
    for (int64_t i = 0; i < size.count; ++i) {
      const Complex expected = determinant(given[i]);
      const double tolerance = rounding<T>(size.rows) * frobenius(given[i]) *
                               frobenius(solve(given[i], identity(size.rows)));
      EXPECT_LE(std::abs(values[i] / expected - 1.0), tolerance);
      EXPECT_LE(std::abs(signs[i] * std::exp(logarithms[i]) / expected - 1.0), tolerance);
    }
  }
}

TYPED_TEST(Systems, CholeskyReadsOneTriangle) {
  using T = TypeParam;
  for (const Size size : square_sizes) {
    for (const bool upper : {false, true}) {
      SCOPED_TRACE(to_string(size));
      const auto a = definite_matrices<T>(size, this->random);
      const Array<T> spoilt = a.copy();
      if (size.rows > 1) spoilt(slice(), upper ? -1 : 0, upper ? 0 : -1) = T(not_a_number);
      const Batch given = batch_of(a);
      const Batch factors = batch_of(linalg::cholesky(spoilt, {.upper = upper}));
      for (int64_t i = 0; i < size.count; ++i) {
        EXPECT_TRUE(is_near(upper ? adjoint(factors[i]) : factors[i], cholesky(given[i]),
                            rounding<T>(size.rows)));
      }
      const auto b = random_matrices<T>({size.count, size.rows, 2}, this->random);
      expect_solutions(a, linalg::cho_solve(linalg::cho_factor(spoilt, {.upper = upper}), b), b);
    }
  }
}

TYPED_TEST(Systems, TriangularSolves) {
  using T = TypeParam;
  for (const Size size : square_sizes) {
    const Array<T> a = random_matrices<T>(size, this->random) * T(0.25) + eye<T>(size.rows);
    const auto b = random_matrices<T>({size.count, size.rows, 3}, this->random);
    for (int form = 0; form < 12; ++form) {
      SCOPED_TRACE(to_string(size) + std::to_string(form));
      const linalg::SolveTriangularOptions options{.trans = static_cast<Trans>(form / 4),
                                                   .lower = form % 2 == 1,
                                                   .unit_diagonal = form % 4 > 1};
      Batch meant = batch_of(a);
      for (DenseMatrix& one : meant) {
        one = triangle(one, options.lower);
        for (int64_t i = 0; options.unit_diagonal && i < size.rows; ++i) one(i, i) = 1;
      }
      expect_solutions(meant, batch_of(linalg::solve_triangular(a, b, options)), batch_of(b),
                       rounding<T>(size.rows), options.trans);
    }
  }
}

TYPED_TEST(Systems, QrIsOrthogonalAndMultipliesBack) {
  using T = TypeParam;
  using linalg::QrMode;
  for (const Size size : any_sizes) {
    SCOPED_TRACE(to_string(size));
    const auto a = random_matrices<T>(size, this->random);
    if (size.count > 1) a(1, slice(), 0) = T(0);
    const Batch given = batch_of(a);
    for (const QrMode mode : {QrMode::reduced, QrMode::complete}) {
      const auto parts = linalg::qr(a, {.mode = mode});
      EXPECT_EQ(parts.q.shape(-1),
                mode == QrMode::complete ? size.rows : std::min(size.rows, size.columns));
      const Batch q = batch_of(parts.q);
      const Batch r = batch_of(parts.r);
      for (int64_t i = 0; i < size.count; ++i) {
        EXPECT_TRUE(is_near(q[i] * r[i], given[i], rounding<T>(size.rows)));
        EXPECT_TRUE(has_orthonormal_columns(q[i], rounding<T>(size.rows)));
        EXPECT_EQ(triangle(r[i], false).elements, r[i].elements);
      }
    }
    EXPECT_EQ(linalg::qr(a, {.mode = QrMode::r}).r.to_vector(), linalg::qr(a).r.to_vector());
  }
}

TYPED_TEST(Systems, QrSolvesLeastSquares) {
  using T = TypeParam;
  const auto a = random_matrices<T>({1, 30, 4}, this->random)(0);
  const auto b = random_matrices<T>({1, 30, 2}, this->random)(0);
  EXPECT_TRUE(is_near(batch_of(linalg::qr(a).solve(b))[0],
                      pseudo_inverse(batch_of(a)[0], 0) * batch_of(b)[0], rounding<T>(30)));
}

TYPED_TEST(Systems, TridiagonalSolvesPivot) {
  using T = TypeParam;
  for (const int64_t n : {1, 2, 3, 40}) {
    constexpr int64_t count = 50;
    const auto lines = random_matrices<T>({4, count, n}, this->random);
    if (n > 1) lines(1, slice(), 0) = T(0);
    const auto below = lines(0, slice(), slice(n - 1));
    const auto above = lines(2, 0, slice(n - 1));
    const auto x = linalg::solve_tridiagonal(below, lines(1), above, lines(3));
    const Batch given = batch_of(lines);
    Batch a(count, identity(n));
    for (int64_t at = 0; at < count * n; ++at) {
      const int64_t item = at / n;
      const int64_t i = at % n;
      a[item](i, i) = given[1](item, i);
      if (i + 1 == n) continue;
      a[item](i + 1, i) = given[0](item, i);
      a[item](i, i + 1) = given[2](0, i);
    }
    expect_solutions(a, batch_of(x(ellipsis, newaxis)), batch_of(lines(3, ellipsis, newaxis)),
                     rounding<T>(2));
  }
}

TEST(Systems, TakeAnyView) {
  Random random;
  for (const int64_t n : {4, 12, 40}) {
    const auto all = random_matrices<double>({6, 2 * n, n}, random);
    const auto a = swapaxes(all(slice(none, none, -2), slice(none, none, 2)), 1, 2);
    const auto b = all(1, slice(n), 2);
    const Array<double> x = linalg::solve(a, b);
    EXPECT_EQ(x.shape(), Shape(3, n));
    expect_solutions(a, x(ellipsis, newaxis), b(ellipsis, newaxis));
  }
}

TEST(Systems, PromoteAsNumpyDoes) {
  const auto a = asarray<int>({2, 1, 1, 3}).reshape({2, 2});
  const Array<double> x = linalg::solve(a, asarray<int>({5, 10}));
  EXPECT_EQ(x.to_vector(), (std::vector<double>{1, 3}));
  const Array<Complex> z = linalg::solve(a, asarray<Complex>({{0, 5}, {0, 10}}));
  EXPECT_EQ(z.to_vector(), (Vector{{0, 1}, {0, 3}}));
}

TEST(Systems, OverwriteOnlyWhenAsked) {
  Random random;
  for (const bool is_transposed : {false, true}) {
    const auto own = random_matrices<double>({1, 40, 40}, random)(0);
    const Array<double> a = is_transposed ? own.transpose() : own;
    const Array<double> before = a.copy();
    // b lies within a.
    const auto x = linalg::solve(a, a(slice(), slice(2)), {.overwrite_a = true});
    expect_solutions(before, x, before(slice(), slice(2)));
    EXPECT_NE(a.to_vector(), before.to_vector());

    a.assign(before);
    linalg::inv(Array<const double>(a), {.overwrite_a = true});
    EXPECT_EQ(a.to_vector(), before.to_vector());
  }
}

TEST(Systems, DeterminantsSurviveTheRangeOfTheirPivots) {
  const auto a = diag(asarray<double>({1e300, 1e300, -1e-300, 1e-300}));
  EXPECT_NEAR(linalg::det(a).item(), -1, 1e-15);
  EXPECT_NEAR(linalg::slogdet(1e300 * eye<double>(50)).logabsdet.item(), 50 * std::log(1e300),
              1e-9);
  const auto singular = linalg::slogdet(ones<double>({3, 3}));
  EXPECT_EQ(singular.sign.item(), 0);
  EXPECT_EQ(singular.logabsdet.item(), -infinity);
}

TEST(Systems, ThreadsShareFactors) {
  Random random;
  const auto a = random_matrices<double>({1, 60, 60}, random)(0);
  const auto factors = linalg::lu_factor(a);
  const std::vector<double> expected = factors.solve(a(0)).to_vector();
  for (std::jthread threads[4]; std::jthread & thread : threads) {
    thread = std::jthread([&] { EXPECT_EQ(factors.solve(a(0)).to_vector(), expected); });
  }
}

}  // namespace
