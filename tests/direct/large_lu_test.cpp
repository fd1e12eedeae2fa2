// Matrices that are large enough for cuDSS. Without it, the host must pass the same tests.

#include <future>

#include <cusk/dense.hpp>

#include "direct/systems.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinAlgError;
using linalg::Trans;

constexpr int64_t edge = 101;

Csr<double> flow() { return sparse::kronsum(line(edge, -2, 3.1, -1), line(edge, -1.5, 2.5, -1)); }

// Its null space is the constant.
Csr<double> floating() {
  const auto step = sparse::diags<double>({1, -1}, {0, 1}, {edge - 1, edge});
  const auto chain = matmul(step.transpose(), step);
  return sparse::kronsum(chain, chain);
}

// With the last pressure fixed.
Csr<double> saddle_point() { return stokes(60)(slice(-1), slice(-1)); }

template <class T>
struct LargeLu : testing::Test {};
TYPED_TEST_SUITE(LargeLu, Scalars);

TYPED_TEST(LargeLu, MatchesTheReference) {
  using T = TypeParam;
  const Matrix general = rescaled<T>(to_reference(flow()));
  for (const Matrix& given : {rescaled<T>(reference::gallery("poisson5", edge)),
                              rescaled<T>(to_reference(helmholtz(edge, 0.3))), general,
                              shuffled(general), rescaled<T>(to_reference(saddle_point()))}) {
    const System<T, int64_t> system(given);
    const Matrix own = to_reference(system.a);
    const auto factors = linalg::splu(system.a);
    EXPECT_EQ(factors.factored_on(), home_of_large_factors());
    EXPECT_GE(factors.nnz(), system.a.nnz());
    const auto error = [&](const Array<T>& x, const Vector& expected) {
      return reference::relative_error(to_reference(x), expected);
    };
    const Vector b = to_reference(system.b);
    const Vector x = solve(own, b);
    EXPECT_LE(error(factors.solve(system.b), x), epsilon<T> + 1e-10);
    EXPECT_LE(error(factors.matvec(system.b), x), epsilon<T> + 1e-7);
    EXPECT_LE(error(factors.solve(system.b, Trans::transpose), solve(transpose(own), b)),
              epsilon<T> + 1e-10);
    EXPECT_LE(error(factors.solve(system.b, Trans::adjoint), solve(conjugate(transpose(own)), b)),
              epsilon<T> + 1e-10);
  }
}

TEST(LargeLu, RefactorsNewValuesAndNewPatterns) {
  const Matrix grid = reference::gallery("poisson5", edge);
  const Matrix general = to_reference(flow());
  auto factors = linalg::splu(to_device<double>(grid));
  for (const Matrix& next :
       {rescaled<double>(grid), general, rescaled<double>(general), shuffled(general),
        shuffled(rescaled<double>(general)), tridiagonal(7), grid}) {
    const System<double> system(next);
    factors.update(system.a);
    EXPECT_EQ(factors.factored_on(), next.rows == 7 ? Device::cpu() : home_of_large_factors());
    system.x.assign(factors.solve(system.b));
    EXPECT_LE(system.true_residual(), 1e-11);
    EXPECT_LE(reference::relative_residual(transpose(next),
                                           to_reference(factors.solve(system.b, Trans::transpose)),
                                           to_reference(system.b)),
              1e-11);
  }
}

TEST(LargeLu, RepeatsItsBitsOnEveryThreadAndStream) {
  const Device device = Device::current();
  for (const auto& a : {sparse::gallery::poisson5(edge), flow()}) {
    const auto b = sparse::gallery::rhs(a.shape(0));
    const std::vector<double> expected = linalg::splu(a).matvec(b).to_vector();
    const auto shared = linalg::splu(a);
    std::vector<std::future<std::vector<double>>> results(4);
    for (auto& result : results) {
      result = std::async(std::launch::async, [&] {
        const DeviceScope on(device);
        const StreamScope own{Stream()};
        return shared.matvec(b).to_vector();
      });
    }
    for (auto& result : results) EXPECT_EQ(result.get(), expected);
  }
}

TEST(LargeLu, ScalesRowsOfVeryDifferentSizes) {
  Matrix a = to_reference(flow());
  Vector b = Random().vector(a.rows);
  const Vector expected = solve(a, to_reference(to_device<double>(b)));
  for (int64_t i = 0; i < a.rows; ++i) {
    const double scale = std::ldexp(1.0, 50 * static_cast<int>(i % 5) - 100);
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) a.data[k] *= scale;
    b[i] *= scale;
  }
  const System<double> system(a, b);
  EXPECT_LE(reference::relative_error(to_reference(linalg::spsolve(system.a, system.b)), expected),
            1e-11);
}

TEST(LargeLu, ASingularMatrixNeverPassesForOneNearIt) {
  const auto b = ones<double>(edge * edge);
  EXPECT_ERROR(LinAlgError, "singular", linalg::spsolve(floating(), b));
  const auto with_constant = stokes(60);
  EXPECT_ERROR(LinAlgError, "singular",
               linalg::spsolve(with_constant, ones<double>(with_constant.shape(0))));
  const auto all_but_last = sparse::eye<double>(edge * edge, edge * edge, 1);
  EXPECT_ERROR(LinAlgError, "column 0 has no pivot", linalg::splu(matmul(flow(), all_but_last)));
  // Two equal rows, with a strong diagonal.
  const auto twins = to_device<double>(from_dense(2, {1, 1, 1, 1}));
  EXPECT_ERROR(LinAlgError, "has no pivot", linalg::splu(sparse::block_diag({flow(), twins})));
}

TEST(LargeLu, TellsAShiftThatIsBelowTheSpectrum) {
  constexpr int64_t n = 12'000;
  const auto a = to_device<double>(tridiagonal(n, -1, 2 - 1e-3, -1));
  const auto found = linalg::eigsh(a, 3, {.which = linalg::Which::smallest});
  EXPECT_TRUE(contains(found.report.method, "inverted by factors")) << found.report;
  for (int k = 0; k < 3; ++k) {
    const double half_angle = std::numbers::pi * (k + 1) / (2 * (n + 1));
    EXPECT_NEAR(found.eigenvalues(k).item(), 4 * std::pow(std::sin(half_angle), 2) - 1e-3, 1e-11);
  }
}

TEST(LargeLu, StaysWithinItsLimit) {
  EXPECT_ERROR(OutOfMemoryError, "limit of 12000000 bytes",
               linalg::splu(sparse::gallery::poisson7(26), {.memory_limit = 12'000'000}));
  // This limit is enough for the ordering, so it is the factors that are refused.
  EXPECT_ERROR(OutOfMemoryError, "limit of 16000000 bytes",
               linalg::splu(sparse::gallery::poisson7(26), {.memory_limit = 16'000'000}));
}

TEST(LargeLu, FactorsThatDoNotFitOnTheGpuAreLeftToTheHost) {
  if (home_of_large_factors().is_cpu()) GTEST_SKIP() << "it needs cuDSS and a GPU";
  const System<double> system(reference::gallery("poisson7", 26));
  const std::size_t before = memory_stats().bytes_in_use;
  const auto held = [&] {
    const auto factors = linalg::splu(system.a);
    return memory_stats().bytes_in_use - before;
  }();
  set_memory_limit(Device::current(), before + held / 2);
  const auto factors = linalg::splu(system.a);
  set_memory_limit(Device::current(), std::nullopt);
  EXPECT_EQ(factors.factored_on(), Device::cpu());
  system.x.assign(factors.solve(system.b));
  EXPECT_LE(system.true_residual(), 1e-12);
}

TEST(LargeLu, AFailedAllocationIsAnErrorOrLeavesItToTheHost) {
  const System<double> system(tridiagonal(10'000, -1, 3, -2));
  const MemoryStats before = memory_stats();
  linalg::spsolve(system.a, system.b);
  const auto allocations = static_cast<int64_t>(memory_stats().allocations - before.allocations);
  int on_host = 0;
  for (int64_t failing = 0; failing < allocations; ++failing) {
    SCOPED_TRACE(failing);
    AllocatorProbe probe;
    probe.fail_after(failing);
    try {
      const auto factors = linalg::splu(system.a);
      system.x.assign(factors.solve(system.b));
      EXPECT_LE(system.true_residual(), 1e-10);
      on_host += factors.factored_on().is_cpu() ? 1 : 0;
    } catch (const OutOfMemoryError& error) {
      EXPECT_TRUE(contains(error.what(), "out of memory"));
    }
    ASSERT_EQ(probe.live_blocks(), 0);
  }
  EXPECT_EQ(on_host > 0, home_of_large_factors().is_cuda());
}

}  // namespace
