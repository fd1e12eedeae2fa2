// A child that is forked after threaded work, as Python's multiprocessing does.

#include <thread>

#include <omp.h>

#include <cusk/dense.hpp>
#include <cusk/fft.hpp>
#include <cusk/io.hpp>
#include <cusk/linalg.hpp>

#include "support/checks.hpp"
#include "support/child.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;

class Fork : public testing::Test {
 protected:
  Fork() { omp_set_num_threads(3); }

  /// Expects a child and a grandchild to get what the parent gets, before and after them.
  static void expect_same_in_children(const std::function<Array<double>()>& work) {
    const DeviceScope on(Device::cpu());
    const std::vector<double> expected = work().to_vector();
    const auto check = [&] { EXPECT_TRUE(work().to_vector() == expected); };
    in_child([&] {
      check();
      in_child(check);
      check();
    });
    check();
  }
};

Array<double> waves(std::int64_t count) { return sin(square(arange<double>(count))); }

// First, so that the team is the program's and not cusk's.
TEST_F(Fork, AfterTheProgramsOwnParallelRegion) {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  ASSERT_EQ(threads, 3);
  in_child([] { EXPECT_EQ(sum(ones<double>(100'000, Device::cpu())).item(), 100'000); });
}

TEST_F(Fork, ExpressionsAndSorts) {
  expect_same_in_children([] { return cumsum(sort(waves(100'000))); });
}

TEST_F(Fork, Solves) {
  for (const linalg::Method method : {linalg::Method::automatic, linalg::Method::direct}) {
    expect_same_in_children([method] {
      const auto a = sparse::gallery::poisson7(18);
      Array<double> x = zeros<double>(a.shape(0));
      EXPECT_TRUE(linalg::Solver(a, {.method = method}).solve(waves(a.shape(0)), x).converged());
      return x;
    });
  }
}

TEST_F(Fork, BlasAndLapack) {
  expect_same_in_children([] {
    const Array<double> a = waves(90'000).reshape({300, 300});
    return linalg::solve(a, matmul(a, a));
  });
}

TEST_F(Fork, Transforms) {
  if (CUSK_FFTW == 0) GTEST_SKIP() << "this build has no FFTW";
  expect_same_in_children([] { return fft::irfft(fft::rfft(waves(1 << 17))); });
}

TEST_F(Fork, Files) {
  const ScratchFolder folder;
  for (const char* name : {"x.h5", "x.mtx"}) {
    expect_same_in_children([&] {
      io::save(folder / name, waves(name == std::string_view("x.h5") ? 1 << 21 : 1 << 17));
      return io::load(folder / name);
    });
  }
}

TEST_F(Fork, WhileAnotherThreadKeepsTheAccountOfMemory) {
  const std::jthread other([](const std::stop_token& stop) {
    while (!stop.stop_requested()) memory_stats(Device::cpu());
  });
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    in_child([] { EXPECT_EQ(ones<double>(1, Device::cpu()).item(), 1); });
  }
}

TEST_F(Fork, TheParentsGpuIsAnErrorAndTheCpuWorks) {
  if (Device::current().is_cpu()) GTEST_SKIP() << "this needs a GPU";
  const auto on_gpu = ones<double>(3);
  in_child([&] {
    EXPECT_ERROR(DeviceError, "forked", on_gpu.to_vector());
    EXPECT_ERROR(DeviceError, "forked", ones<double>(3).to_vector());
    double value = 2;
    EXPECT_EQ(sum(Array<double>::borrow(&value, {1}, Device::cpu())).item(), 2);
  });
  EXPECT_EQ(sum(on_gpu).item(), 3);
}

}  // namespace
