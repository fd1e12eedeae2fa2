// A small simulation that uses every module, on many threads and for many steps.

#include <future>
#include <latch>

#include <malloc.h>

#include <cusk/fft.hpp>
#include <cusk/io.hpp>
#include <cusk/linalg.hpp>
#include <cusk/random.hpp>

#include "bindings/callers.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;

class Simulation {
 public:
  /// Only reads `laplacian`.
  Simulation(const sparse::Csr<double>& laplacian, int seed)
      : laplacian_(laplacian),
        a_(laplacian.copy()),
        u_(zeros<double>(a_.shape(0))),
        solver_(a_, {.precond = linalg::Precond::amg, .precond_options = {.coarsest_rows = 30}}),
        generator_(seed),
        c_matrix_(matrix_of(a_)),
        c_solver_(solver_of(c_matrix_)) {
    EXPECT_OK(cusk_solver_set_option(c_solver_, "method", "bicgstab"));
  }

  void advance() {
    const std::int64_t n = u_.size();
    a_.data().assign(laplacian_.data() * (1.5 + std::sin(++steps_)));
    Array<double> source = 0.01 * matmul(laplacian_, u_) + generator_.normal<double>(n);
    if (CUSK_FFTW != 0 || source.device().is_cuda()) source = fft::irfft(0.5 * fft::rfft(source));
    solver_.update(a_);
    ASSERT_TRUE(solver_.solve(source, u_).converged());
    ASSERT_OK(cusk_set_stream(Stream::current().native()));
    EXPECT_OK(cusk_matrix_set_values(c_matrix_, described(a_.data())));
    EXPECT_OK(cusk_solver_solve(c_solver_, described(eval(source + 0.1)), described(u_)));
    ASSERT_OK(cusk_set_stream(nullptr));
  }

  const Array<double>& field() const { return u_; }

 private:
  sparse::Csr<double> laplacian_, a_;
  Array<double> u_;
  linalg::Solver<double> solver_;
  random::Generator generator_;
  OwnedMatrix c_matrix_;
  OwnedSolver c_solver_;
  int steps_ = 0;
};

TEST(Endurance, EightThreadsGetTheBitsOfOne) {
  constexpr int threads = 8;
  const Device device = Device::current();
  const auto shared = sparse::gallery::poisson7(22);
  const ScratchFolder folder;
  const auto run = [&](int number) {
    const DeviceScope on(device);
    const StreamScope own{Stream()};
    Simulation simulation(shared, number);
    for (int step = 0; step < 3; ++step) simulation.advance();
    const auto path = folder / (std::to_string(number) + ".h5");
    io::save(path, matmul(matmul(shared, shared), simulation.field()), {.compressed = true});
    return io::load(path).to_vector();
  };
  // Together first, so that they also meet where plans and kernels are made.
  std::latch start(threads);
  std::vector<std::future<std::vector<double>>> together;
  together.reserve(threads);
  for (int number = 0; number < threads; ++number) {
    together.push_back(std::async(std::launch::async, [&, number] {
      start.arrive_and_wait();
      return run(number);
    }));
  }
  for (const auto& result : together) result.wait();
  for (int number = 0; number < threads; ++number) EXPECT_EQ(together[number].get(), run(number));
}

std::int64_t host_bytes_in_use() {
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

TEST(Endurance, TenThousandStepsLeaveMemoryFlat) {
  const ScratchFolder folder;
  Simulation simulation(sparse::gallery::poisson5(8), 1);
  const auto run = [&](int steps) {
    io::File series(folder / "series.h5", io::Mode::append);
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      simulation.advance();
      if (step % 10 == 0) series.append_async("u", simulation.field());
    }
    series.close();
  };
  run(1000);
  const MemoryStats before = memory_stats();
  const std::int64_t host_before = host_bytes_in_use();
  run(10'000);
  EXPECT_EQ(memory_stats().bytes_in_use, before.bytes_in_use);
  EXPECT_EQ(memory_stats().pool_bytes, before.pool_bytes);
  // The smallest block that malloc hands out has 32 bytes.
  EXPECT_LT(host_bytes_in_use() - host_before, 16 * 10'000);
}

}  // namespace
