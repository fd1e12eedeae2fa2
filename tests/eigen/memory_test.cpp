#include <cusk/dense.hpp>

#include "eigen/pairs.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;

TEST(Memory, RunningOutAnywhereGivesEverythingBack) {
  const auto a = sparse::gallery::poisson5(6);
  const auto dense = a.to_dense();
  const auto b = sparse::gallery::rhs(36);
  const std::function<void()> routines[] = {
      [&] { linalg::solve(dense, b); },
      [&] { linalg::lstsq(dense, b); },
      [&] { linalg::eigh(dense, dense); },
      [&] { linalg::expm(dense); },
      [&] { linalg::spsolve(a, b); },
      [&] { Solver(a).solve(b, zeros<double>(36)); },
      [&] { linalg::eigsh(a, 1, {.sigma = 0.1, .ncv = 6, .maxiter = 1}); },
      [&] { linalg::lobpcg(a, b, {.maxiter = 1}); }};
  for (const auto& routine : routines) {
    AllocatorProbe probe;
    int64_t failures = 0;
    for (bool is_done = false; !is_done;) {
      probe.fail_after(failures);
      try {
        routine();
        is_done = true;
      } catch (const OutOfMemoryError&) {
        ++failures;
      }
      ASSERT_EQ(probe.live_blocks(), 0) << &routine - routines << ", after failure " << failures;
    }
    EXPECT_GT(failures, 0);
  }
}

}  // namespace
