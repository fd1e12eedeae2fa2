#include "support/allocators.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

TEST(Memory, CountersFollowTheBuffers) {
  reset_peak_memory();
  const MemoryStats before = memory_stats();
  {
    const Buffer first(1000);
    const Buffer second(24);
    EXPECT_EQ(memory_stats().bytes_in_use, before.bytes_in_use + 1024);
  }
  const MemoryStats after = memory_stats();
  EXPECT_EQ(after.bytes_in_use, before.bytes_in_use);
  EXPECT_EQ(after.peak_bytes, before.bytes_in_use + 1024);
  EXPECT_EQ(after.allocations, before.allocations + 2);
}

TEST(Memory, AViewKeepsItsBufferAlive) {
  const auto view = ones<double>(100)(slice(-2, none));
  const auto other = zeros<double>(100);
  EXPECT_EQ(view.to_vector(), (std::vector<double>{1, 1}));
}

TEST(Memory, TheLimitGivesATypedErrorAndTheDeviceGoesOn) {
  const std::size_t in_use = memory_stats().bytes_in_use;
  set_memory_limit(Device::current(), in_use + 1000);
  EXPECT_ERROR(OutOfMemoryError, "1001 bytes requested", Buffer(1001));
  EXPECT_EQ(Buffer(1000).size(), 1000U);
  set_memory_limit(Device::current(), std::nullopt);
  EXPECT_EQ(Buffer(1001).size(), 1001U);
  EXPECT_EQ(memory_stats().bytes_in_use, in_use);
}

TEST(Memory, MoreThanTheDeviceHasIsATypedError) {
  const std::size_t in_use = memory_stats().bytes_in_use;
  EXPECT_ERROR(OutOfMemoryError, "out of memory on", Buffer(std::size_t{1} << 46));
  EXPECT_EQ(memory_stats().bytes_in_use, in_use);
  EXPECT_EQ(ones<int>(1).item(), 1);
}

TEST(Memory, GoesBackToTheAllocatorThatGaveIt) {
  Buffer older(8);
  support::AllocatorProbe probe;
  Buffer newer(8);
  EXPECT_EQ(probe.live_blocks(), 1);
  older = {};
  EXPECT_EQ(probe.live_blocks(), 1);
  probe.fail_after(0);
  EXPECT_ERROR(OutOfMemoryError, "allocator", Buffer(8));
  set_allocator(Device::current(), nullptr);
  newer = {};
  EXPECT_EQ(probe.live_blocks(), 0);
}

}  // namespace
