// cusk beside a program's own CUDA memory, streams and kernels.

#include <chrono>
#include <semaphore>

#include <cuda_runtime_api.h>

#include <cusk/fft.hpp>
#include <cusk/random.hpp>

#include "cuda/user_code.hpp"
#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

cudaStream_t new_non_blocking_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  return stream;
}

TEST(Interop, WorkFollowsTheCallersKernelOnItsStream) {
  const std::int64_t n = 1'000'000;
  const auto a = to_device<double>(tridiagonal(n));
  const sparse::Packed packed(a);
  const sparse::TriangularSolver halving(sparse::eye(n) * 2);
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, n * sizeof(double)), cudaSuccess);
  cudaStream_t stream = new_non_blocking_stream();
  {
    const StreamScope scope(Stream::borrow(stream));
    EXPECT_EQ(Stream::current().native(), stream);
    const auto x = Array<double>::borrow(static_cast<double*>(memory), {n}, Device::cuda(0));
    const auto check = [&](const auto& matrix) {
      x.assign(not_a_number);
      slow_fill(static_cast<double*>(memory), n, 1, stream);
      std::vector<double> expected(n, 0);
      expected.front() = expected.back() = 1;
      EXPECT_EQ(matmul(matrix, x).to_vector(), expected);
    };
    // Twice, because loading a kernel for its first launch waits for the device.
    for (int round = 0; round < 2; ++round) {
      check(a);
      check(packed);
      x.assign(not_a_number);
      slow_fill(static_cast<double*>(memory), n, 1, stream);
      EXPECT_TRUE(halving.solve(x).to_vector() == std::vector<double>(n, 0.5));
      x.assign(not_a_number);
      slow_fill(static_cast<double*>(memory), n, 1, stream);
      EXPECT_NEAR(fft::rfft(x)(0).item().real(), n, 1e-6);
      slow_fill(static_cast<double*>(memory), n, 1, stream);
      random::Generator(1).random(x);
      EXPECT_TRUE(x.to_vector() == random::Generator(1).random(n).to_vector());
    }
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

TEST(Interop, ASolverMovesToTheCallersStream) {
  const System<double> system(tridiagonal(100));
  linalg::Solver solver(system.a, {.method = Method::cg});
  ASSERT_TRUE(solver.solve(system.b, system.x).converged());
  cudaStream_t stream = new_non_blocking_stream();
  {
    const StreamScope scope(Stream::borrow(stream));
    slow_fill(system.b.data(), 100, 1, stream);
    EXPECT_TRUE(solver.solve(system.b, system.x).converged());
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  EXPECT_NEAR(system.x(0).item(), 50, 1e-4);
}

TEST(Interop, ABorrowedStreamMayBeDestroyedWithWorkInFlight) {
  const auto kept = zeros<double>(1000);
  auto dropped = zeros<double>(1000);
  cudaStream_t stream = new_non_blocking_stream();
  {
    const StreamScope scope(Stream::borrow(stream));
    slow_fill(kept.data(), 1000, 7, stream);
    slow_fill(dropped.data(), 1000, 8, stream);
  }
  ASSERT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  dropped.reset();
  const auto reusing = zeros<double>(1000);
  EXPECT_EQ(kept.to_vector(), std::vector<double>(1000, 7));
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(reusing.to_vector(), std::vector<double>(1000, 0));
}

TEST(Interop, ATransferDoesNotWaitForAnotherStreams) {
  const Stream held_up;
  std::binary_semaphore gate(0);
  const auto wait_at_gate = [](void* semaphore) {
    EXPECT_TRUE(
        static_cast<std::binary_semaphore*>(semaphore)->try_acquire_for(std::chrono::seconds(20)));
  };
  const auto round_trips = [] {
    for (int i = 0; i < 8; ++i) EXPECT_EQ(asarray({i}).item(), i);
  };
  round_trips();
  ASSERT_EQ(cudaLaunchHostFunc(held_up.native(), wait_at_gate, &gate), cudaSuccess);
  Array<int> pending;
  {
    const StreamScope scope(held_up);
    pending = asarray({7});
  }
  round_trips();
  gate.release();
  EXPECT_EQ(pending.item(), 7);
}

TEST(Interop, TheDefaultStreamStaysInOrderWithCudas) {
  const auto a = zeros<double>(1000);
  slow_fill(a.data(), 1000, 3, nullptr);
  EXPECT_EQ(a(-1).item(), 3);
  const StreamScope legacy(Stream::borrow(nullptr));
  const System<double> system(tridiagonal(10));
  EXPECT_TRUE(system.solve().converged());
}

TEST(Interop, AUsersKernelIsAnOperator) {
  for (const bool recordable : {false, true}) {
    const auto x = solve_with_own_kernel({0, 0, 0, 0, 6}, recordable);
    EXPECT_LE(reference::relative_error({x.begin(), x.end()}, {1, 2, 3, 4, 5}), 1e-12);
  }
}

TEST(Interop, AnOperatorThatBreaksItsCaptureIsAnError) {
  const auto waits = [](const Array<const double>& /*x*/, const Array<double>& /*y*/) {
    EXPECT_NE(cudaStreamSynchronize(Stream::current().native()), cudaSuccess);
  };
  const auto reads = [](const Array<const double>& x, const Array<double>& y) {
    y.assign(x(0).item());
  };
  EXPECT_ERROR(ValueError, "recorded work",
               linalg::Solver<double>({{3, 3}, reads, {.recordable = true}}));
  EXPECT_ERROR(DeviceError, "capture",
               linalg::Solver<double>({{3, 3}, waits, {.recordable = true}}));
  EXPECT_TRUE(System<double>(tridiagonal(3)).solve().converged());
}

TEST(Interop, MixedDevicesAreTypedErrors) {
  const System<double> system(tridiagonal(3));
  const auto on_cpu = ones<double>(3, Device::cpu());
  EXPECT_ERROR(DeviceError, "x is on cpu but the matrix is on cuda:0", matmul(system.a, on_cpu));
  EXPECT_ERROR(DeviceError, "b is on cpu", linalg::Solver(system.a).solve(on_cpu, system.x));
  EXPECT_ERROR(DeviceError, "row is on cuda:0",
               sparse::Coo<double>({1, 1}, zeros<int>(3), zeros<int>(3), on_cpu));
  EXPECT_ERROR(DeviceError, "host memory",
               Array<double>::borrow(on_cpu.data(), {3}, Device::cuda(0)));
  EXPECT_ERROR(DeviceError, "cuda:0", Array<double>::borrow(system.b.data(), {3}, Device::cpu()));
  EXPECT_TRUE(system.solve().converged());
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(Interop, AFreedBlockIsNotHandedToAnotherStreamWhileInUse) {
  const Stream other;
  Array<double> reusing;
  // Twice, because loading a kernel for its first launch waits for the device.
  for (int round = 0; round < 2; ++round) {
    slow_fill(empty<double>(1000).data(), 1000, 1, Stream::current().native());
    const StreamScope scope(other);
    reusing = full(1000, 2.0);
  }
  Stream::current().synchronize();
  EXPECT_EQ(reusing.to_vector(), std::vector<double>(1000, 2));
}

TEST(Interop, ThePoolKeepsItsMemoryUntilTrimmed) {
  const std::size_t bytes = std::size_t{256} << 20;
  trim_memory();
  const MemoryStats before = memory_stats();
  for (int round = 0; round < 3; ++round) {
    EXPECT_NE(Buffer(bytes).data(), nullptr);
    Stream::current().synchronize();
  }
  EXPECT_EQ(memory_stats().driver_allocations, before.driver_allocations + 1);
  EXPECT_GE(memory_stats().pool_bytes, bytes);
  trim_memory();
  EXPECT_LT(memory_stats().pool_bytes, bytes);
}

}  // namespace
