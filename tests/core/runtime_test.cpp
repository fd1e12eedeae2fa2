#include <thread>

#include "core/counting.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

TEST(Device, NamesGoBothWays) {
  EXPECT_EQ(Device::parse(to_string(Device::current())), Device::current());
  for (const char* name : {"", "gpu", "cuda:", "cuda:x", "cuda:0 "}) {
    EXPECT_ERROR(ValueError, "use cpu, cuda or cuda:N", Device::parse(name));
  }
}

TEST(Device, AMissingGpuIsAnErrorWithItsCause) {
  EXPECT_EQ(why_no_gpu().empty(), gpu_count() > 0);
  EXPECT_ERROR(DeviceError, gpu_count() > 0 ? "the last GPU is" : why_no_gpu(),
               Device::cuda(gpu_count()));
  EXPECT_ERROR(DeviceError, "cuda:-1", Device::cuda(-1));
  EXPECT_EQ(std::ssize(devices()), 1 + gpu_count());
}

TEST(Device, ScopesNest) {
  const Device outer = Device::current();
  {
    const DeviceScope inner(Device::cpu());
    EXPECT_TRUE(zeros<int>(1).device().is_cpu());
  }
  EXPECT_EQ(zeros<int>(1).device(), outer);
}

TEST(Stream, ScopesNest) {
  const Stream outer = Stream::current();
  const Stream mine;
  {
    const StreamScope scope(mine);
    EXPECT_EQ(Stream::current(), mine);
  }
  EXPECT_EQ(Stream::current(), outer);
  EXPECT_EQ(mine == outer, Device::current().is_cpu());
}

TEST(Stream, AnArrayCarriesItsOrderFromStreamToStream) {
  const auto a = empty<std::int64_t>(1 << 22);
  for (std::int64_t round = 0; round < 8; ++round) {
    {
      const StreamScope writer{Stream()};
      for (std::int64_t value = -10; value <= round; ++value) a.assign(value);
    }
    const StreamScope reader{Stream()};
    ASSERT_EQ(a(-1).item(), round);
  }
}

TEST(Stream, ThreadsShareAnArrayOnTheirOwnStreams) {
  const auto shared = counting(100'000);
  std::vector<Integers> seen(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (Integers& result : seen) {
      threads.emplace_back([&shared, &result] {
        const StreamScope own{Stream(shared.device())};
        result = shared(slice(none, none, -1)).copy()(slice(none, none, -1)).to_vector();
      });
    }
  }
  for (const Integers& result : seen) EXPECT_EQ(result, count_to(100'000));
}

TEST(Event, MarksAPointInAStream) {
  const Event start = Event::record();
  const auto a = ones<double>(1 << 20);
  const Event stop = Event::record();
  const Stream other;
  other.wait(stop);
  other.synchronize();
  EXPECT_TRUE(stop.done());
  EXPECT_GT(stop.elapsed_ms_since(start), 0);
}

}  // namespace
