// Matrices that are singular to working precision, and others that are only badly scaled.

#include <cusk/dense.hpp>

#include "factor/checks.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinAlgError;

constexpr const char* cause = "is singular";

template <class T>
struct Conditioning : testing::Test {
  Random random;

  // Regular as stored, but its last two rows differ by one rounding of one element.
  Array<T> nearly_singular(int64_t n) {
    Array<T> a = definite_matrices<T>({1, n, n}, random)(0);
    a(slice(-2, none)) = T(0);
    a(slice(), slice(-2, none)) = T(0);
    a(slice(-2, none), slice(-2, none)) = T(1);
    a(-1, -1) = T(1 + epsilon<T>);
    return a;
  }

  // Powers of two over half of the type's range.
  Array<T> wild_scales(int64_t n) {
    constexpr int most = std::numeric_limits<detail::Real<T>>::max_exponent / 5;
    Vector scales(n);
    for (Complex& s : scales) s = std::ldexp(1.0, static_cast<int>(random.integer(-most, most)));
    return to_device<T>(scales);
  }
};
TYPED_TEST_SUITE(Conditioning, Scalars);

TYPED_TEST(Conditioning, TenthsAreRefused) {
  using T = TypeParam;
  const auto a = matrix<T>(3, {.1, .2, .3, .4, .5, .6, .7, .8, .9});
  EXPECT_ERROR(LinAlgError, cause, linalg::solve(a, ones<T>(3)));
  EXPECT_ERROR(LinAlgError, cause, linalg::inv(a));
  EXPECT_ERROR(LinAlgError, cause, linalg::lu_factor(a));
  EXPECT_ERROR(LinAlgError, cause, linalg::matrix_power(a, -1));
  EXPECT_ERROR(LinAlgError, cause, linalg::qr(a).solve(ones<T>(3)));
}

TYPED_TEST(Conditioning, EveryRouteNamesTheItemUnlessItIsAllowed) {
  using T = TypeParam;
  for (const int64_t n : {3, 8, 13, 70}) {
    SCOPED_TRACE(n);
    const auto all = definite_matrices<T>({6, n, n}, this->random).reshape({2, 3, n, n});
    const Array<T> a = all(1, 2);
    a.assign(this->nearly_singular(n));
    const auto b = random_matrices<T>({1, n, 1}, this->random)(0);
    const char* named = "a[1, 2] is singular to this precision";
    EXPECT_ERROR(LinAlgError, named, linalg::solve(all, b));
    EXPECT_ERROR(LinAlgError, named, linalg::inv(all.copy(), {.overwrite_a = true}));
    EXPECT_ERROR(LinAlgError, named, linalg::cho_factor(all));
    EXPECT_ERROR(LinAlgError, "allow_ill_conditioned", linalg::solve(a, b));
    const Array<T> scaled = this->wild_scales(n)(slice(), newaxis) * a * this->wild_scales(n);
    EXPECT_ERROR(LinAlgError, cause, linalg::solve(scaled, b));

    for (const Array<T>& x : {linalg::solve(a, b, {.allow_ill_conditioned = true}),
                              linalg::lu_factor(a, {.allow_ill_conditioned = true}).solve(b),
                              linalg::cho_factor(a, {.allow_ill_conditioned = true}).solve(b)}) {
      EXPECT_TRUE(solves(batch_of(a)[0], batch_of(x)[0], batch_of(b)[0], rounding<T>(n)));
    }
  }
}

// With 1 on the diagonal and -2 above it, the condition number is 3 2^n, and no pivot is small.
TYPED_TEST(Conditioning, TheLimitIsTheReciprocalOfEpsilon) {
  using T = TypeParam;
  constexpr int64_t digits = std::numeric_limits<detail::Real<T>>::digits;
  for (const int64_t n : {digits - 4, digits}) {
    const Array<T> a = eye<T>(n) - 2 * eye<T>(n, n, 1);
    const auto b = ones<T>(n);
    const std::vector<std::function<Array<T>(bool)>> routes{
        [&](bool allows) { return linalg::solve(a, b, {.allow_ill_conditioned = allows}); },
        [&](bool allows) {
          return linalg::solve_triangular(a, b, {.allow_ill_conditioned = allows});
        },
        [&](bool allows) {
          return linalg::solve_tridiagonal(zeros<T>(n - 1), b, full<T>(n - 1, T(-2)), b,
                                           {.allow_ill_conditioned = allows});
        }};
    for (const auto& solve : routes) {
      if (n == digits) {
        EXPECT_ERROR(LinAlgError, "singular to this precision", solve(false));
      }
      EXPECT_EQ(solve(n == digits)(0).item(), narrow<T>(std::exp2(n) - 1));
    }
  }
}

TYPED_TEST(Conditioning, BadScalingAloneIsSolved) {
  using T = TypeParam;
  for (const int64_t n : {2, 8, 13, 70}) {
    const Array<T> full = definite_matrices<T>({1, n, n}, this->random)(0) + n * eye<T>(n);
    const Array<T> band = to_device<T>(tridiagonal(n, -1, 5, -1)).to_dense();
    for (int kind = 0; kind < 8; ++kind) {
      SCOPED_TRACE(testing::Message() << n << " rows, kind " << kind);
      const bool is_banded = kind >= 4;
      const Array<T>& plain = is_banded ? band : full;
      const Array<T> rows = kind % 4 == 0 ? ones<T>(n) : this->wild_scales(n);
      const Array<T> columns = kind % 4 == 1   ? ones<T>(n)
                               : kind % 4 == 2 ? rows
                                               : this->wild_scales(n);
      const Array<T> a = rows(slice(), newaxis) * plain * columns;
      // Partial pivoting mixes the rows of a scaled band, and refinement wins back all but two
      // digits.
      const auto expect = [&](const Array<T>& x, const Array<T>& of, const Array<T>& b) {
        EXPECT_TRUE(is_near(batch_of<T>(eval(columns * x)(slice(), newaxis))[0],
                            solve(batch_of(of)[0], batch_of(b(slice(), newaxis))[0]),
                            (is_banded ? 100 : 1) * rounding<T>(n)));
      };
      const auto b = to_device<T>(this->random.vector(n));
      expect(linalg::solve(a, rows * b), plain, b);
      expect(linalg::lu_factor(a.copy(), {.overwrite_a = true}).solve(rows * b), plain, b);
      expect(linalg::solve_triangular(a, rows * b), triu(plain), b);
      expect(linalg::spsolve(sparse::Csr<T>::from_dense(a), rows * b), plain, b);
      if (kind % 4 == 0) expect(linalg::qr(a).solve(b), plain, b);
      if (kind % 4 == 2) expect(linalg::cho_factor(a).solve(rows * b), plain, b);
      if (is_banded) {
        expect(linalg::solve_tridiagonal(diagonal(a, -1), diagonal(a), diagonal(a, 1), rows * b),
               plain, b);
      }
    }
  }
}

// Insulated at both ends, so that its rows add up to their own rounding.
TEST(Conditioning, AFloatingRodIsRefusedInEveryFormat) {
  constexpr int64_t n = 200;
  const Array<double> links = 1.5 + sin(arange<double>(n - 1));
  const Array<double> middle = pad(links, {1, 0}) + pad(links, {0, 1});
  const Array<double> beside = -links;
  const auto a = sparse::diags<double>({beside, middle, beside}, {-1, 0, 1});
  // So nearly consistent that the residual looks small.
  const Array<double> b = matmul(a, arange<double>(n)) + 1e-6;
  EXPECT_ERROR(LinAlgError, cause, linalg::solve_tridiagonal(beside, middle, beside, b));
  EXPECT_ERROR(LinAlgError, cause, linalg::solve(a.to_dense(), b));
  EXPECT_ERROR(LinAlgError, cause, linalg::spsolve(a, b));
  auto factors = linalg::splu(a + sparse::eye<double>(n));
  EXPECT_ERROR(LinAlgError, cause, factors.update(a));
  EXPECT_ERROR(ValueError, "last update", factors.solve(b));
}

TEST(Conditioning, TheSolverAndAnOptionStillUseSuchFactors) {
  const auto a = matrix<double>(2, {1, 1, 1, 1 + epsilon<double>});
  const auto b = ones<double>(2);
  const auto in_csr = sparse::Csr<double>::from_dense(a);
  EXPECT_EQ(linalg::spsolve(in_csr, b, {.allow_ill_conditioned = true}).to_vector(),
            (std::vector{1.0, 0.0}));
  for (const LinearOperator<double>& given :
       {LinearOperator<double>(a), LinearOperator<double>(in_csr)}) {
    const auto x = zeros<double>(2);
    Solver(given, {.method = Method::direct}).solve(b, x);
    EXPECT_LE(norm(matmul(a, x) - b).item(), 1e-8);
  }
}

TYPED_TEST(Conditioning, LeastSquaresKeepsAColumnInSmallUnits) {
  using T = TypeParam;
  const double unit = 0x1p60;
  const auto a = matrix<T>(2, {1, unit, 1, 2 * unit, 1, 3 * unit, 1, unit, 1, unit, 1, unit})
                     .reshape({2, 3, 2});
  const auto found = linalg::lstsq(a, to_device<T>({5, 8, 11}));
  EXPECT_EQ(found.rank.to_vector(), (std::vector<int64_t>{2, 1}));
  const Vector x = to_reference(found.x);
  EXPECT_LE(reference::relative_error({x[0], unit * x[1]}, {2, 3}), rounding<T>(3));
  // Dependent columns keep the least norm.
  EXPECT_LE(reference::relative_error({x[2], x[3]}, {0, 8 / unit}), rounding<T>(3));
}

TYPED_TEST(Conditioning, LeastSquaresKeepsSuchAColumnBelowFullRank) {
  using T = TypeParam;
  for (const double unit : {0x1p24, 0x1p53, 0x1p60}) {
    SCOPED_TRACE(unit);
    // The line 2 + 3 t, with the column of t twice. Two points make the matrix wide.
    const auto tall = matrix<T>(
        3, {1, unit, unit, 1, 2 * unit, 2 * unit, 1, 3 * unit, 3 * unit, 1, 4 * unit, 4 * unit});
    for (const int64_t points : {2, 4}) {
      const Array<T> a = tall(slice(points));
      const Array<T> b = to_device<T>({5, 8, 11, 14})(slice(points));
      const auto found = linalg::lstsq(a, b);
      EXPECT_EQ(found.rank.item(), 2);
      const double tolerance = 2 * std::sqrt(epsilon<T>);
      EXPECT_LE(norm(matmul(a, found.x) - b).item(), tolerance * norm(b).item());
      EXPECT_LE(reference::relative_error(to_reference(found.x), {2, 1.5 / unit, 1.5 / unit}),
                tolerance);
    }
  }
}

// Equal norms would split the slope evenly between the last two columns.
TEST(Conditioning, LeastSquaresMakesTheUnscaledNormLeast) {
  const double unit = 0x1p60;
  const auto a = matrix<double>(3, {unit, 0, 0, 0, 1, 2, 0, 2, 4, 0, 3, 6});
  const auto b = asarray<double>({{1, 5, 10, 15}, {2, 10, 20, 30}})(ellipsis, newaxis);
  const auto found = linalg::lstsq(a, b);
  EXPECT_EQ(found.rank.item(), 2);
  const Array<double> x = found.x * asarray<double>({{unit}, {1}, {1}});
  EXPECT_LE(reference::relative_error(to_reference(x), {1, 1, 2, 2, 2, 4}), rounding<double>(4));
}

}  // namespace
