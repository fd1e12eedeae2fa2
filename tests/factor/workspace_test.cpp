// LAPACK's workspaces.

#include <cusk/dense.hpp>

#include "factor/checks.hpp"
#include "factor/routines.hpp"

namespace {

using namespace cusk;
using namespace support;
using detail::factor::Stack;

// Float cannot hold its length, 18,018,001.
TEST(Workspace, AQueryThatRoundsDownIsEnough) {
  EXPECT_EQ(linalg::eigh(eye<float>(3000)).eigenvalues.to_vector(), std::vector(3000, 1.0F));
}

template <class T>
struct Workspace32 : testing::Test {};
TYPED_TEST_SUITE(Workspace32, Scalars);

TYPED_TEST(Workspace32, PastItsLimitTheQrIterationTakesOver) {
  using T = TypeParam;
  constexpr int64_t n = 40;
  const DeviceScope on(Device::cpu());
  const auto routines = detail::factor::lapack<T>(n * n);
  Random random;
  const auto a = definite_matrices<T>({1, n, n}, random);
  const auto values = empty<detail::Real<T>>({1, n});
  const auto info = zeros<int>(1);

  const auto v = Stack<T>::of(a);
  routines->eigh(v, values, true, info);
  const DenseMatrix vectors = batch_of(v.result())[0];
  EXPECT_TRUE(is_near(vectors * diagonals_of(values, n, n)[0] * adjoint(vectors), batch_of(a)[0],
                      rounding<T>(n)));

  const auto u = Stack<T>::empty({1}, n, n, a.device());
  routines->svd(Stack<T>::of(a), values, u, v, info);
  EXPECT_TRUE(
      is_near(batch_of(u.result())[0] * diagonals_of(values, n, n)[0] * batch_of(v.result())[0],
              batch_of(a)[0], rounding<T>(n)));
}

}  // namespace
