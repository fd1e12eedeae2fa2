// In this program, slow_fill is built with `--default-stream per-thread`.

#include <future>

#include <cuda_runtime_api.h>

#include "cuda/user_code.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

void expect_order_both_ways() {
  const auto a = zeros<double>(1000);
  // Twice, because loading a kernel for its first launch waits for the device.
  for (const double value : {1.0, 2.0}) {
    slow_fill(a.data(), 1000, value, nullptr);
    EXPECT_EQ(a.copy()(-1).item(), value);

    slow_fill(a.data(), 1000, -value, Stream::current().native());
    double seen = 0;
    ASSERT_EQ(cudaMemcpyAsync(&seen, a.data(), sizeof seen, cudaMemcpyDefault, cudaStreamPerThread),
              cudaSuccess);
    ASSERT_EQ(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
    EXPECT_EQ(seen, -value);
  }
}

TEST(PerThread, TheDefaultStreamStaysInOrderWithEachThreads) {
  expect_order_both_ways();
  std::async(std::launch::async, expect_order_both_ways).get();
}

TEST(PerThread, AnotherThreadFollowsWorkOnABorrowedDefaultStream) {
  const auto a = zeros<double>(1000);
  const auto read_elsewhere = [&] {
    const StreamScope own{Stream()};
    return a(-1).item();
  };
  for (const double value : {1.0, 2.0}) {
    const StreamScope scope(Stream::borrow(cudaStreamPerThread));
    slow_fill(a.data(), 1000, value, nullptr);
    EXPECT_EQ(std::async(std::launch::async, read_elsewhere).get(), value);
  }
}

TEST(PerThread, AGraphIsReplayedInOrder) {
  const auto a = zeros<double>(1000);
  const auto b = zeros<double>(1000);
  const Graph copy = Graph::record([&] { b.assign(a); });
  for (const double value : {1.0, 2.0}) {
    slow_fill(a.data(), 1000, value, nullptr);
    copy.replay();
    EXPECT_EQ(b(-1).item(), value);
  }
}

}  // namespace
