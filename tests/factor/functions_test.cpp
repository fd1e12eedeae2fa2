// Norms, powers and the exponential of dense matrices.

#include <numeric>

#include <cusk/dense.hpp>

#include "factor/checks.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
struct Functions : testing::Test {
  Random random;
};
TYPED_TEST_SUITE(Functions, Scalars);

TYPED_TEST(Functions, NormsAndConditionNumbers) {
  using T = TypeParam;
  const auto a = random_matrices<T>({3, 6, 6}, this->random);
  const DenseMatrix last = batch_of(a).back();
  const DenseMatrix inverse = solve(last, identity(6));
  const Vector s = singular_values(last);
  const double tolerance = rounding<T>(6) * (s.front() / s.back()).real();
  const auto expect = [&](const Array<detail::Real<T>>& found, Complex expected) {
    EXPECT_EQ(found.shape(), Shape(3));
    EXPECT_NEAR(found(2).item() / expected.real(), 1, tolerance);
  };
  expect(linalg::matrix_norm(a), frobenius(last));
  expect(linalg::matrix_norm(a, 1), one_norm(last));
  expect(linalg::matrix_norm(a, infinity), one_norm(transpose(last)));
  expect(linalg::matrix_norm(a, 2), s.front());
  expect(linalg::matrix_norm(a, -2), s.back());
  expect(linalg::matrix_norm(a, "nuc"), std::reduce(s.begin(), s.end()));
  expect(norm(a, 2, {1, 2}), s.front());
  expect(linalg::cond(a), s.front() / s.back());
  expect(linalg::cond(a, -2), s.back() / s.front());
  expect(linalg::cond(a, 1), one_norm(last) * one_norm(inverse));
  expect(linalg::cond(a, "fro"), frobenius(last) * frobenius(inverse));
}

TEST(Functions, ASingularMatrixHasAnInfiniteConditionNumber) {
  EXPECT_EQ(linalg::cond(ones<double>({3, 3}), 1).item(), infinity);
  EXPECT_EQ(linalg::cond(zeros<double>({3, 3})).item(), infinity);
}

TYPED_TEST(Functions, Powers) {
  using T = TypeParam;
  const Array<T> a = random_matrices<T>({2, 5, 5}, this->random) + T(4) * eye<T>(5);
  const DenseMatrix last = batch_of(a).back();
  DenseMatrix expected = identity(5);
  for (int n = 0; n <= 7; ++n, expected = expected * last) {
    EXPECT_TRUE(is_near(batch_of(linalg::matrix_power(a, n)).back(), expected, rounding<T>(5 * n)));
    EXPECT_TRUE(is_near(batch_of(linalg::matrix_power(a, -n)).back(), solve(expected, identity(5)),
                        rounding<T>(50 * n)));
  }
}

TEST(Functions, PowersOfIntegersAreExact) {
  const auto fibonacci = asarray<int64_t>({1, 1, 1, 0}).reshape({2, 2});
  EXPECT_EQ(linalg::matrix_power(fibonacci, 90)(0, 1).item(), 2880067194370816120);
  EXPECT_ERROR(ValueError, "no negative powers", linalg::matrix_power(fibonacci, -1));
}

TYPED_TEST(Functions, ExponentialsOfEachSize) {
  using T = TypeParam;
  for (const int64_t n : {1, 4, 40}) {
    const auto sizes = to_device<T>(Vector{0, 1e-3, 1, 8});
    const Array<T> a =
        random_matrices<T>({4, n, n}, this->random) * sizes(slice(), newaxis, newaxis);
    const Batch given = batch_of(a);
    const Batch found = batch_of(linalg::expm(a));
    for (int i = 0; i < 4; ++i) {
      EXPECT_TRUE(is_near(found[i], exponential(given[i]),
                          epsilon<T> + rounding<double>(n) * (1 + one_norm(given[i]))));
    }
  }
}

TEST(Functions, TheExponentialIsNotScaledTooFar) {
  const auto found = linalg::expm(matrix<double>(2, {1, 1e17, 0, -1})).to_vector();
  EXPECT_NEAR(found[0] / std::exp(1), 1, 1e-14);
  EXPECT_NEAR(found[1] / (1e17 * std::sinh(1)), 1, 1e-14);
  EXPECT_EQ(linalg::expm(matrix<double>(1, {-1e200})).item(), 0);
  EXPECT_ERROR(OverflowError, "exponential", linalg::expm(matrix<double>(1, {710})));
}

TYPED_TEST(Functions, ADecayChainKeepsItsSlowRates) {
  using T = TypeParam;
  const double slow = 0.5;
  const double fast = 1e20;
  // The second species hands on at once what it gets from the first.
  const double left = std::exp(-slow);
  const DenseMatrix chain{3, 3, {-slow, 0, 0, slow, -fast, 0, 0, fast, 0}};
  const Vector expected{left, 0, 0, left * slow / fast, 0, 0, 1 - left, 1, 1};
  const DenseMatrix full{3, 3, {0, 1, 0, -1, 0, 0, 0, 0, 2}};
  const Batch found = batch_of(linalg::expm(to_device<T>(Batch{chain, transpose(chain), full})));
  const double tolerance = epsilon<T> + rounding<double>(std::ilogb(fast));
  for (const DenseMatrix& one : {found[0], transpose(found[1])}) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_LE(std::abs(one.elements[i] - expected[i]), tolerance * std::abs(expected[i])) << i;
    }
  }
  EXPECT_TRUE(is_near(found[2], exponential(full), rounding<T>(3)));
}

}  // namespace
