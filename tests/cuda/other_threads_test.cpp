// cusk beside a thread that calls cudaDeviceSynchronize, as PyTorch and Kokkos do. That call fails
// while any stream is being captured.

#include <atomic>
#include <future>
#include <thread>

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cusk/dense.hpp>

#include "cuda/user_code.hpp"
#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

std::atomic<int> captures = 0;

cudaError_t synchronize_from_another_thread() {
  return std::async(std::launch::async, cudaDeviceSynchronize).get();
}

class OtherThreads : public testing::Test {
 protected:
  OtherThreads() { captures = 0; }
};

// The count of captures finds a window that the other thread happens to miss.
class BesideASynchronizingThread : public OtherThreads {
  void TearDown() override {
    other_.request_stop();
    other_.join();
    EXPECT_EQ(failures_, 0);
    EXPECT_EQ(captures, 0);
  }

  int failures_ = 0;
  std::jthread other_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (cudaDeviceSynchronize() != cudaSuccess) ++failures_;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }};
};

TEST_F(BesideASynchronizingThread, EveryMethodSolves) {
  const auto a = sparse::gallery::poisson7(8);
  const auto b = sparse::gallery::rhs(a.shape(0));
  const auto solves = [&](const LinearOperator<double>& op, Method method, Precond precond) {
    Solver<double> solver(op, {.method = method, .precond = precond});
    EXPECT_TRUE(solver.solve(b, zeros<double>(a.shape(0))).converged()) << method << precond;
  };
  for (const Method method : all_methods) {
    solves(a, method, Precond::automatic);
    solves(a.to_dense(), method, Precond::none);
    if (is_least_squares(method)) continue;
    for (const Precond precond : all_preconds) solves(a, method, precond);
    solves(a, method, Precond::amg);
  }
  solves(a, Method::direct, Precond::automatic);
}

TEST_F(BesideASynchronizingThread, TheDefaultsSetUpUpdateAndSolve) {
  for (const char* name : {"poisson7", "fem15", "jumps7", "convdiff7"}) {
    const auto a = sparse::gallery::make(name, 24);
    const auto b = sparse::gallery::rhs(a.shape(0));
    Solver<double> solver(a);
    for (int step = 0; step < 3; ++step) {
      EXPECT_TRUE(solver.solve(b, zeros<double>(a.shape(0))).converged()) << name;
      a.data().assign(2 * a.data());
      solver.update(a);
    }
  }
}

// Large enough for cuDSS, where the build has it.
TEST_F(BesideASynchronizingThread, ADirectSolveRunsOnTheGpu) {
  const auto a = sparse::gallery::poisson5(200);
  const auto b = sparse::gallery::rhs(a.shape(0));
  EXPECT_TRUE(Solver<double>(a, {.method = Method::direct})
                  .solve(b, zeros<double>(a.shape(0)))
                  .converged());
}

TEST_F(BesideASynchronizingThread, EigenvaluesAreFound) {
  const auto a = sparse::gallery::poisson7(10);
  EXPECT_TRUE(linalg::eigsh(a, 2).report.converged());
}

TEST_F(OtherThreads, MaySynchronizeWhileCusksOwnKernelsAreRecorded) {
  const auto a = sparse::gallery::poisson5(8);
  const auto b = ones<double>(64);
  const RawKernel add(
      "__global__ void add(const double* x, double* y) { y[threadIdx.x] += x[threadIdx.x]; }",
      "add");
  const auto shifted = [&](const Array<const double>& x, const Array<double>& y) {
    y.assign(matmul(a, x) + 0 * sum(x));
    add(1, 64, x, y);
    EXPECT_EQ(synchronize_from_another_thread(), cudaSuccess);
  };
  const auto x = zeros<double>(64);
  ASSERT_TRUE(Solver<double>({{64, 64}, shifted, {.recordable = true}}).solve(b, x).converged());
  const auto product = zeros<double>(64);
  Graph::record([&] { shifted(x, product); }).replay();
  EXPECT_LT(max(abs(product - b)).item(), 1e-6);
  EXPECT_EQ(captures, 0);
}

TEST_F(OtherThreads, ACaptureStartsAtTheCallersKernelAndKeepsTheOrderOfAllBranches) {
  const auto parts = zeros<double>({3, 1000});
  const auto first = zeros<double>(1000);
  const auto second = zeros<double>(1000);
  const Stream early;
  const Stream late;
  const Graph graph = Graph::record([&] {
    first.assign(1);
    parts(0) = first;
    EXPECT_EQ(synchronize_from_another_thread(), cudaSuccess);
    {
      const StreamScope on(early);
      second.assign(first);
      slow_fill(first.data(), 1000, 2, Stream::current().native());
    }
    parts(1) = first + second;
    const StreamScope on(late);
    parts(2) = parts(0) + parts(1);
  });
  EXPECT_EQ(captures, 2) << "one for each call of the block";
  EXPECT_EQ(max(first).item(), 0);
  graph.replay();
  EXPECT_EQ(parts(slice(), -1).to_vector(), (std::vector<double>{1, 3, 4}));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                                     const cudaGraphNode_t* dependencies,
                                                     const cudaGraphEdgeData* dependencyData,
                                                     size_t numDependencies,
                                                     cudaStreamCaptureMode mode) {
  ++captures;
  return reinterpret_cast<decltype(&cudaStreamBeginCaptureToGraph)>(dlsym(RTLD_NEXT, __func__))(
      stream, graph, dependencies, dependencyData, numDependencies, mode);
}
// NOLINTEND(readability-identifier-naming)
