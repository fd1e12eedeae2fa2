// What cusk asks of CUDA, as a stand-in for its runtime sees it. None of this needs a GPU.

#include <filesystem>

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cusk/linalg.hpp>

#include "stand_ins/fake_cuda.hpp"
#include "support/checks.hpp"
#include "support/child.hpp"

namespace {

using namespace cusk;
using namespace support;

class FakeGpu : public testing::Test {
 protected:
  FakeGpu() { cuda.graph_nodes = cuda.captures = 0; }
  fake_cuda::State& cuda = fake_cuda::state();

 private:
  DeviceScope on_{Device::cuda(0)};
};

TEST_F(FakeGpu, WithoutPoolsMemoryIsAllocatedPlainlyAndGivenBack) {
  trim_memory();
  {
    const std::vector<double> values(1 << 18, 2);
    const auto large = asarray(values);
    const auto small = empty<double>(3);
    EXPECT_TRUE(large.to_vector() == values);
    EXPECT_EQ(cuda.allocations.size(), 2);
    EXPECT_GE(memory_stats().pool_bytes, large.nbytes() + small.nbytes());
  }
  EXPECT_EQ(cuda.allocations.size(), 1) << "the small block is kept for the next request";
  EXPECT_EQ(Buffer(cuda.capacity).size(), cuda.capacity) << "and freed when room is short";
  EXPECT_ERROR(OutOfMemoryError, "cuda:0", Buffer(cuda.capacity + 1));
  EXPECT_TRUE(cuda.allocations.empty());
  EXPECT_EQ(memory_stats().pool_bytes, 0);
}

TEST_F(FakeGpu, ASolversLoopIsBuiltWithoutACapture) {
  const auto identity = [](const Array<const double>& x, const Array<double>& y) { y.assign(x); };
  using enum linalg::Method;
  for (const linalg::Method method : {cg, minres, gmres, bicgstab, idr}) {
    cuda.graph_nodes = 0;
    const linalg::Solver<double> solver({{8, 8}, identity, {.recordable = true}},
                                        {.method = method});
    EXPECT_GT(cuda.graph_nodes, 3) << method;
  }
  EXPECT_EQ(cuda.captures, 0);
}

TEST_F(FakeGpu, AGraphIsCapturedOnlyOnceItsBlockAsksForTheStream) {
  const auto a = empty<double>(8);
  const auto b = empty<double>(8);
  const Stream branch;
  const auto own_work = [&] {
    a.assign(1);
    const StreamScope on(branch);
    b.assign(a);
  };
  Graph::record(own_work);
  EXPECT_EQ(cuda.graph_nodes, 2 * 2) << "the block is called twice";
  EXPECT_EQ(cuda.captures, 0);
  Graph::record([&] {
    own_work();
    const NativeStream captured = Stream::current().native();
    a.assign(2);
    EXPECT_EQ(cuda.stream_of_last_launch, captured);
  });
  EXPECT_EQ(cuda.graph_nodes, 4 * 2);
  EXPECT_EQ(cuda.captures, 2);
}

// CUDA orders its legacy stream, and no other, with every thread's default stream.
TEST_F(FakeGpu, ACallerWithPerThreadStreamsMovesWorkToTheLegacyStream) {
  const auto a = empty<double>(8);
  for (const char* caller : {"libper_thread_c.so", "libper_thread_cpp.so"}) {
    in_child([&] {
      a.assign(1);
      EXPECT_NE(cuda.stream_of_last_launch, cudaStreamLegacy);
      const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(caller);
      ASSERT_NE(dlopen(path.c_str(), RTLD_NOW), nullptr) << dlerror();
      a.assign(1);
      EXPECT_EQ(cuda.stream_of_last_launch, cudaStreamLegacy) << caller;
    });
  }
  EXPECT_EQ(Stream::borrow(cudaStreamPerThread).native(), cudaStreamLegacy);
}

}  // namespace
