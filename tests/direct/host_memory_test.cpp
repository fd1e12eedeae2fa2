// SuperLU would end the process in each of these.

#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

#include <cusk/dense.hpp>

#include "direct/systems.hpp"

namespace {

using namespace cusk;

/// Lets the process map only so many more bytes, as `ulimit -v` does.
class ShortOfMemory {
 public:
  explicit ShortOfMemory(rlim_t more_bytes) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit limit{pages * getpagesize() + more_bytes, before_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
  }
  ~ShortOfMemory() { setrlimit(RLIMIT_AS, &before_); }
  ShortOfMemory(const ShortOfMemory&) = delete;
  ShortOfMemory& operator=(const ShortOfMemory&) = delete;

 private:
  rlimit before_{};
};

struct HostMemory : testing::Test {
  void SetUp() override {
    if (Device::current() != Device::cpu()) GTEST_SKIP() << "the CPU's run covers the host";
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer ends the process when an allocation fails";
#endif
  }
};

TEST_F(HostMemory, AShortageIsAnError) {
  const auto a = sparse::gallery::poisson5(150);
  const Array<double> b = ones(a.shape(0));
  // This also starts the threads, and makes OpenBLAS's buffers.
  const std::vector<double> expected = linalg::spsolve(a, b).to_vector();
  int refusals = 0;
  for (rlim_t bytes = 1 << 18;; bytes += 1 << 20) {
    std::optional<Array<double>> x;
    try {
      const ShortOfMemory shortage(bytes);
      x = linalg::spsolve(a, b);
    } catch (const OutOfMemoryError&) {
      ASSERT_LT(++refusals, 200);
      continue;
    }
    EXPECT_EQ(x->to_vector(), expected);
    break;
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(HostMemory, WorkArraysOfMillionsOfRowsStayWithinAnInt) {
  if (devices().front().memory_bytes < std::size_t{12} << 30) GTEST_SKIP() << "this needs 6 GiB";
  constexpr int64_t rows = 11'500'000;
  const auto factors =
      linalg::splu(2.0 * sparse::eye<double>(rows), {.allow_ill_conditioned = true});
  EXPECT_TRUE(all(factors.matvec(ones(rows)) == 0.5).item());
}

}  // namespace
