// What the dense routines refuse, and empty matrices.

#include <cusk/dense.hpp>

#include "factor/checks.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinAlgError;

template <class T>
struct Refusals : testing::Test {};
TYPED_TEST_SUITE(Refusals, Scalars);

TYPED_TEST(Refusals, ASingularMatrixNamesItsPivot) {
  using T = TypeParam;
  const auto a = matrix<T>(3, {2, 4, 1, 4, 8, 2, 1, 0, 1});
  EXPECT_ERROR(LinAlgError, "a is singular: pivot 2 is zero", linalg::inv(a));
  EXPECT_ERROR(LinAlgError, "a is singular: pivot 2 is zero", linalg::solve(a, ones<T>(3)));
  EXPECT_ERROR(LinAlgError, "pivot 2", linalg::lu_factor(a));
  EXPECT_EQ(linalg::det(a).item(), T(0));
  for (const int64_t n : {3, 12, 50}) {
    const Array<T> batch = eye<T>(n).broadcast_to({2, 3, n, n}).copy();
    batch(1, 1, 2, 2) = T(0);
    const char* cause = "a[1, 1] is singular: pivot 2 is zero";
    EXPECT_ERROR(LinAlgError, cause, linalg::solve(batch, ones<T>(n)));
    EXPECT_ERROR(LinAlgError, cause, linalg::solve_triangular(batch, ones<T>(n)));
  }
  EXPECT_ERROR(
      LinAlgError, "the system[1] is singular: pivot 1",
      linalg::solve_tridiagonal(ones<T>(1), matrix<T>(2, {2, 2, 1, 1}), ones<T>(1), ones<T>(2)));
}

TYPED_TEST(Refusals, CholeskyNamesTheMinorAndTheItem) {
  using T = TypeParam;
  const auto all =
      to_device<T>(Vector{4, 2, 2, 10, 4, 6, 6, 5, 4, 2, 2, not_a_number}).reshape({3, 2, 2});
  EXPECT_EQ(to_reference(linalg::cholesky(all(0))), (Vector{2, 0, 1, 3}));
  EXPECT_ERROR(LinAlgError, "a is not positive definite: its leading minor of order 2",
               linalg::cholesky(all(1)));
  EXPECT_ERROR(ValueError, "a[1, 1] is NaN", linalg::cholesky(all(2)));
  EXPECT_ERROR(LinAlgError, "a[1] is not positive definite: its leading minor of order 2",
               linalg::cholesky(all(slice(2))));
  EXPECT_ERROR(ValueError, "a[2, 1, 1] is NaN", linalg::cholesky(all));
  EXPECT_ERROR(LinAlgError, "b is not positive definite", linalg::eigh(all(0), all(1)));
}

TEST(Refusals, EachRoutineNamesAnElementThatIsNotFinite) {
  for (const int64_t n : {3, 12, 50}) {
    for (const double bad : {not_a_number, infinity}) {
      const auto good = eye<double>(n);
      const Array<double> a = good.broadcast_to({2, n, n}).copy();
      a(1, 2, 1) = bad;
      const char* cause = "a[1, 2, 1] is NaN or infinite";
      EXPECT_ERROR(ValueError, cause, linalg::solve(a, ones<double>(n)));
      EXPECT_ERROR(ValueError, "b[1, 2, 1] is NaN", linalg::solve(good, a));
      EXPECT_ERROR(ValueError, cause, linalg::inv(a));
      EXPECT_ERROR(ValueError, cause, linalg::det(a));
      EXPECT_ERROR(ValueError, cause, linalg::qr(a));
      EXPECT_ERROR(ValueError, cause, linalg::svd(a));
      EXPECT_ERROR(ValueError, cause, linalg::eigh(a));
      EXPECT_ERROR(ValueError, cause, linalg::eig(a));
      EXPECT_ERROR(ValueError, cause, linalg::expm(a));
      EXPECT_ERROR(ValueError, cause, linalg::solve_triangular(a, good, {.lower = true}));
      EXPECT_ERROR(ValueError, "b[1, 2, 1] is NaN", linalg::lstsq(good, a));
    }
  }
}

TEST(Refusals, ASolutionThatOverflowsIsAnError) {
  for (const int64_t n : {2, 50}) {
    EXPECT_ERROR(LinAlgError, "x overflows",
                 linalg::solve(1e-200 * eye<double>(n), full<double>(n, 1e200)));
  }
}

TEST(Refusals, ShapesAndOptions) {
  const auto wide = ones<double>({2, 3});
  const auto batch = ones<double>({4, 3, 3});
  EXPECT_ERROR(ShapeError, "(2, 3), but must be square", linalg::inv(wide));
  EXPECT_ERROR(ShapeError, "must be a matrix", linalg::svd(ones<double>(3)));
  EXPECT_ERROR(ShapeError, "a last axis of length 1", linalg::solve(batch, ones<double>({4, 3})));
  EXPECT_ERROR(ShapeError, "do not broadcast", linalg::solve(batch, ones<double>({5, 3, 1})));
  EXPECT_ERROR(ShapeError, "try lstsq", linalg::qr(wide).solve(ones<double>(2)));
  EXPECT_ERROR(ShapeError, "dl has shape (3,), but needs a last axis of length 2",
               linalg::solve_tridiagonal(wide(0), wide(0), wide(0), wide(0)));
  EXPECT_ERROR(ValueError, "not 3", linalg::matrix_norm(wide, 3));
  EXPECT_ERROR(ValueError, "rtol", linalg::pinv(wide, {.rtol = -1}));
}

TEST(Refusals, TooLargeAMatrixFailsAtOnce) {
  const auto one = ones<double>({1, 1});
  EXPECT_ERROR(OverflowError, "at most 2147483647",
               linalg::det(one.broadcast_to({50'000, 50'000})));
}

TEST(Refusals, MoreThanTheDeviceHasFailsAtOnce) {
  const auto one = ones<double>({1, 1});
  EXPECT_ERROR(OutOfMemoryError, "out of memory",
               linalg::det(one.broadcast_to({1'000'000, 10'000, 10'000})));
}

TEST(Empty, MatricesGiveWhatNumpyGives) {
  const auto nothing = zeros<double>({0, 0});
  EXPECT_EQ(linalg::solve(nothing, zeros<double>({0, 5})).shape(), Shape(0, 5));
  EXPECT_EQ(linalg::solve(eye<double>(3), zeros<double>({3, 0})).shape(), Shape(3, 0));
  EXPECT_EQ(linalg::det(nothing).item(), 1);
  EXPECT_EQ(linalg::slogdet(nothing).logabsdet.item(), 0);
  for (const Array<double>& a : {nothing, zeros<double>({0, 3, 3}), zeros<double>({2, 0, 0})}) {
    for (const Array<double>& result :
         {linalg::inv(a), linalg::cholesky(a), linalg::lu(a).u, linalg::qr(a).q, linalg::svd(a).u,
          linalg::eigh(a).eigenvectors, linalg::eigh(a, a).eigenvectors, linalg::pinv(a),
          linalg::expm(a), linalg::matrix_power(a, -2), linalg::solve_triangular(a, a),
          linalg::lu_factor(a).solve(a), linalg::lstsq(a, a).x}) {
      EXPECT_EQ(result.shape(), a.shape());
    }
    EXPECT_EQ(linalg::eig(a).eigenvectors.shape(), a.shape());
  }
  const auto flat = zeros<double>({0, 2});
  EXPECT_EQ(linalg::svd(flat).vh.to_vector(), eye<double>(2).to_vector());
  EXPECT_EQ(linalg::lstsq(flat, zeros<double>(0)).x.to_vector(), (std::vector<double>{0, 0}));
  EXPECT_EQ(linalg::matrix_rank(flat).item(), 0);
  EXPECT_ERROR(ShapeError, "no condition number", linalg::cond(flat));
}

}  // namespace
