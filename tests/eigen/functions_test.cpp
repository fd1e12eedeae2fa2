// expm_multiply and onenormest.

#include <cusk/dense.hpp>

#include "eigen/pairs.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
struct OfOperators : testing::Test {
  const Csr<T> a = T(-0.125) * to_device<T>(rescaled<T>(reference::gallery("convdiff7", 4)));
  const DenseMatrix host = densified(to_reference(a));
};
TYPED_TEST_SUITE(OfOperators, Scalars);

TYPED_TEST(OfOperators, TheExponentialActsOnColumnsAtEachTime) {
  using T = TypeParam;
  Random random;
  const auto b = random_matrices<T>({1, 64, 2}, random)(0);
  for (const LinearOperator<T>& given : {LinearOperator<T>(this->a), as_function(this->a)}) {
    const Batch found =
        batch_of(linalg::expm_multiply(given, b, {.start = -1, .stop = 3, .num = 5}));
    for (int i = 0; i < 5; ++i) {
      EXPECT_TRUE(is_near(found.at(i), exponential((i - 1) * this->host) * batch_of(b)[0],
                          rounding<T>(1) * (1 + std::abs(i - 1) * one_norm(this->host))));
    }
  }
  EXPECT_EQ(linalg::expm_multiply(this->a, b(slice(), 0)).shape(), Shape(64));
}

TEST(OfOperators, ALongEvolutionKeepsItsNorm) {
  const auto h = Complex(0, 1) * to_device<Complex>(tridiagonal(50));
  const auto b = to_device<Complex>(Random().vector(50));
  EXPECT_NEAR(norm(linalg::expm_multiply(h, b, 200)).item(), norm(b).item(), 1e-10);
  EXPECT_ERROR(ValueError, "the limit is", linalg::expm_multiply(h, b, 1e9));
  EXPECT_ERROR(OverflowError, "overflows", linalg::expm_multiply(Complex(0, -1) * h, b, 300));
}

TYPED_TEST(OfOperators, TheNormsEstimateIsACloseLowerBound) {
  const double exact = one_norm(this->host);
  EXPECT_NEAR(linalg::onenormest(this->a) / exact, 1, rounding<TypeParam>(7));
  const double estimate = linalg::onenormest(as_function(this->a));
  EXPECT_LE(estimate, exact * (1 + rounding<TypeParam>(7)));
  EXPECT_GE(estimate, exact / 1.5);
  const double of_inverse = linalg::onenormest(linalg::splu(this->a));
  EXPECT_NEAR(of_inverse / one_norm(solve(this->host, identity(64))), 0.85, 0.1501);
  // With as many vectors as columns, it sees them all.
  const double of_all = linalg::onenormest(as_function(this->a), {.t = 64, .itmax = 2});
  EXPECT_NEAR(of_all / exact, 1, rounding<TypeParam>(7));
}

}  // namespace
