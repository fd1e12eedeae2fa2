
#include <future>

#include "fft/signals.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;
using Z = std::complex<double>;

template <class T>
auto spectrum_of(const Array<T>& x, const fft::NdOptions& options = {}) {
  if constexpr (detail::is_complex<T>) {
    return fft::fftn(x, options);
  } else {
    return fft::rfftn(x, options);
  }
}

template <class T>
class Plans : public testing::Test {};
TYPED_TEST_SUITE(Plans, Scalars);

TYPED_TEST(Plans, TransformBothWaysWithoutAllocating) {
  for (const Arrangement& a : arrangements()) {
    SCOPED_TRACE(a);
    const fft::Plan<TypeParam> plan(a.shape, {.axes = a.axes, .norm = fft::Norm::ortho});
    const auto x = noise<TypeParam>(a.shape);
    const auto spectrum = empty<ComplexOf<TypeParam>>(plan.spectrum_shape());
    const auto back = empty<TypeParam>(plan.shape());
    const std::size_t allocations = memory_stats().allocations;
    plan.forward(x, spectrum);
    plan.inverse(spectrum, back);
    if constexpr (detail::is_complex<TypeParam>) {
      plan.forward(back);
      plan.inverse(back);
    }
    EXPECT_EQ(memory_stats().allocations, allocations);
    EXPECT_TRUE(
        matches(spectrum, signal_of(spectrum_of(x, {.axes = a.axes, .norm = fft::Norm::ortho}))));
    EXPECT_TRUE(matches(back, signal_of(x)));
  }
}

TYPED_TEST(Plans, TakeAnyViews) {
  const auto x = noise<TypeParam>({4, 6});
  const auto expected = spectrum_of(x);
  const fft::Plan<TypeParam> plan(x.shape());
  for (const auto& signal : layouts_of(x)) {
    for (const auto& spectrum : layouts_of(zeros<ComplexOf<TypeParam>>(expected.shape()))) {
      plan.forward(signal, spectrum);
      signal.assign(TypeParam(0));
      const std::size_t allocations = memory_stats().allocations;
      plan.inverse(spectrum, signal);
      EXPECT_EQ(memory_stats().allocations, allocations);
      EXPECT_TRUE(matches(spectrum, signal_of(expected)));
      EXPECT_TRUE(matches(signal, signal_of(x)));
    }
  }
}

TYPED_TEST(Plans, OperandsMayShareMemory) {
  const auto x = noise<TypeParam>({4, 6});
  const fft::Plan<TypeParam> plan(x.shape());
  const auto memory = empty<ComplexOf<TypeParam>>(32);
  const auto expected = spectrum_of(x);
  const auto spectrum = memory(slice(expected.size())).reshape(expected.shape());
  for (const int offset : {0, 4}) {
    const auto signal = Array<TypeParam>::borrow(
        reinterpret_cast<TypeParam*>(memory.data()) + offset, x.shape(), x.device());
    signal.assign(x);
    plan.forward(signal, spectrum);
    EXPECT_TRUE(matches(spectrum, signal_of(expected)));
    plan.inverse(spectrum, signal);
    EXPECT_TRUE(matches(signal, signal_of(x)));
  }
}

TEST(Plans, AGraphOutlivesThePlanAndTheCache) {
  const auto x = zeros<double>({6, 10});
  const auto spectrum = empty<Z>({6, 6});
  const auto back = empty<double>(x.shape());
  const auto cosines = empty<double>(x.shape());
  fft::clear_plan_cache();
  const Graph graph = [&] {
    const fft::Plan<double> plan(x.shape());
    return Graph::record([&] {
      plan.forward(x, spectrum);
      plan.inverse(spectrum, back);
      cosines.assign(fft::dct(back, {.axis = 0}));
    });
  }();
  fft::clear_plan_cache();
  EXPECT_EQ(graph.size(), 4);
  for (const unsigned seed : {1, 2}) {
    x.assign(noise<double>(x.shape(), seed));
    graph.replay();
    EXPECT_TRUE(matches(spectrum, resized(dft(dft(signal_of(x), 0, -1), 1, -1), 1, 6)));
    EXPECT_TRUE(matches(cosines, reference::dct(signal_of(x), 0, 2, false)));
  }
}

TEST(Plans, RefuseOtherShapes) {
  const fft::Plan<double> plan({4, 6});
  EXPECT_ERROR(ShapeError, "spectrum has shape (4, 6), but the plan needs (4, 4)",
               plan.forward(ones<double>({4, 6}), empty<Z>({4, 6})));
  EXPECT_ERROR(ShapeError, "signal has shape (4, 7)",
               plan.inverse(ones<Z>({4, 4}), empty<double>({4, 7})));
  EXPECT_ERROR(ValueError, "broadcast view",
               plan.forward(ones<double>({4, 6}), empty<Z>(4).broadcast_to({4, 4})));
  EXPECT_ERROR(ValueError, "below one", fft::Plan<Z>({4, 0}));
  if (Device::current().is_cuda()) {
    EXPECT_ERROR(DeviceError, "signal is on cpu",
                 plan.forward(ones<double>({4, 6}, Device::cpu()), empty<Z>({4, 4})));
  }
}

TEST(PlanCache, IsBoundedAndHoldsNoWorkMemory) {
  fft::clear_plan_cache();
  const std::size_t in_use = memory_stats().bytes_in_use;
  for (int round = 0; round < 2; ++round) fft::fft(ones<Z>(8));
  EXPECT_EQ(fft::plan_cache_size(), 1);
  for (int batch = 1; batch < 80; ++batch) {
    EXPECT_EQ(fft::fft(ones<Z>({batch, 8}))(-1, 0).item(), Z(8));
  }
  EXPECT_EQ(fft::plan_cache_size(), 64);
  EXPECT_EQ(memory_stats().bytes_in_use, in_use);
}

TEST(PlanCache, ServesThreadsWithTheirOwnStreams) {
  const Device device = Device::current();
  const fft::Plan<Z> shared(4096);
  std::atomic<int> wrong = 0;
  const auto transform_impulses = [&](int thread) {
    const DeviceScope on(device);
    const StreamScope scope{Stream(device)};
    const auto impulse = zeros<Z>(4096);
    const auto back = empty<Z>(4096);
    for (int round = 0; round < 200; ++round) {
      // No two alike, or what an earlier round left in the memory would pass.
      const double height = 1000 * (thread + 1) + round;
      impulse(0) = Z(height);
      if (thread == 0 && round % 50 == 0) fft::clear_plan_cache();
      const auto spectrum = fft::fft(impulse);
      shared.inverse(spectrum, back);
      if (spectrum.to_vector() != std::vector<Z>(4096, height) || back(0).item() != height) ++wrong;
    }
  };
  std::array<std::future<void>, 6> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.at(thread) = std::async(std::launch::async, transform_impulses, thread);
  }
  for (auto& thread : threads) EXPECT_NO_THROW(thread.get());
  EXPECT_EQ(wrong, 0);
}

TEST(Memory, AFailedAllocationLosesNothing) {
  const auto x = noise<double>({6, 5, 4});
  const auto work = [&] {
    return fft::fftconvolve(fft::idstn(fft::irfftn(fft::rfftn(x, {.axes = {2, 0}}))), x);
  };
  const std::vector<double> expected = work().to_vector();
  AllocatorProbe probe;
  const std::size_t before = memory_stats().allocations;
  work();
  const auto allocations = static_cast<std::int64_t>(memory_stats().allocations - before);
  ASSERT_GT(allocations, 5);
  for (std::int64_t allowed = 0; allowed < allocations; ++allowed) {
    probe.fail_after(allowed);
    EXPECT_THROW(work(), OutOfMemoryError);
    EXPECT_EQ(probe.live_blocks(), 0);
  }
  EXPECT_EQ(work().to_vector(), expected);
}

}  // namespace
