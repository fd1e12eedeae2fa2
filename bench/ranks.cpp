// The default solve across ranks, beside one process:
//
//   mpirun -n 2 cusk-bench-mpi [NAME SIZE [OPTION VALUE ...]]

#include <array>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/distributed.hpp>

#include "timing.hpp"

namespace {

using namespace cusk;

double over_ranks(MPI_Comm ranks, MPI_Op operation, double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, operation, ranks);
  return own;
}

double norm_over(MPI_Comm ranks, const Array<double>& own) {
  return std::sqrt(over_ranks(ranks, MPI_SUM, sum(square(own)).item()));
}

// Times are the slowest rank's, and memory is the largest peak, with A, b and x.
template <class Matrix>
void measure(std::string_view label, MPI_Comm ranks, const Matrix& a, const Array<double>& b,
             const linalg::SolverOptions& options) {
  const auto x = empty<double>(b.shape());
  std::array<std::vector<double>, 2> times;
  linalg::Report report;
  linalg::Hierarchy levels;
  reset_peak_memory();
  for (int repeat = 0; repeat < 4; ++repeat) {
    x.assign(0);
    std::optional<linalg::Solver<double>> solver;
    MPI_Barrier(ranks);
    const double setup_ms = bench::time_once([&] { solver.emplace(a, options); });
    const double solve_ms = bench::time_once([&] { report = solver.value().solve(b, x); });
    levels = solver.value().hierarchy();
    if (repeat == 0) continue;
    times[0].push_back(over_ranks(ranks, MPI_MAX, setup_ms));
    times[1].push_back(over_ranks(ranks, MPI_MAX, solve_ms));
  }
  const double peak = over_ranks(ranks, MPI_MAX, static_cast<double>(memory_stats().peak_bytes));
  const double residual = norm_over(ranks, b - matmul(a, x)) / norm_over(ranks, b);
  if (!(residual <= 1.001e-8)) throw Error(to_string(report));

  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  if (rank != 0) return;
  const double setup_ms = bench::median(times[0]);
  const double solve_ms = bench::median(times[1]);
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f} | {:.0f} |\n", label, report.iterations,
             setup_ms, solve_ms, setup_ms + solve_ms, peak / 0x1p20);
  if (levels.levels.at(0).ranks > 1) fmt::print("\n{}", to_string(levels));
}

void run(const std::string& name, int n, const linalg::SolverOptions& options) {
  const auto measure_across = [&](std::string_view label, MPI_Comm ranks) {
    const auto a = distributed::gallery::make(ranks, name, n);
    measure(label, ranks, a, distributed::gallery::rhs(a.rows()), options);
  };
  const DeviceScope on(distributed::device_for(MPI_COMM_WORLD));
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) {
    fmt::print("{}({}) on {}\n\n", name, n, devices().at(Device::current().index() + 1).name);
    fmt::print(
        "| | iterations | set-up | solve | both | MiB a rank |\n|---|---|---|---|---|---|\n");
    {
      const auto a = sparse::gallery::make(name, n);
      measure("one process", MPI_COMM_SELF, a, sparse::gallery::rhs(a.shape(0)), options);
    }
    measure_across("one rank", MPI_COMM_SELF);
  }
  measure_across(fmt::format("{} ranks", ranks), MPI_COMM_WORLD);
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  linalg::SolverOptions options;
  if (argc % 2 == 0) throw ValueError("usage: cusk-bench-mpi [NAME SIZE [OPTION VALUE ...]]");
  for (int i = 3; i + 1 < argc; i += 2) linalg::set_option(options, argv[i], argv[i + 1]);
  run(argc > 2 ? argv[1] : "poisson7", argc > 2 ? std::stoi(argv[2]) : 256, options);
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "cusk-bench-mpi: %s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
