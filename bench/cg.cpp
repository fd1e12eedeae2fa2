#include <array>
#include <cmath>

#include <fmt/core.h>

#include <cusk/linalg.hpp>

#include "groups.hpp"
#include "timing.hpp"
#include "vendor.hpp"

namespace bench {
namespace {

using namespace cusk;
using linalg::Precond;

struct Case {
  const char* name;
  std::int64_t n;
  bool to_convergence;
  Precond precond;

  linalg::SolverOptions options() const {
    if (to_convergence) return {.method = linalg::Method::cg, .precond = precond};
    return {.method = linalg::Method::cg, .precond = precond, .rtol = 1e-30, .maxiter = 100};
  }

  std::string label() const {
    return to_convergence ? fmt::format("cg to 1e-8 {}", name)
                          : fmt::format("cg 100 its {}({})", name, n);
  }
};

constexpr std::array<Case, 6> cases{{{"poisson7", 256, false, Precond::none},
                                     {"fem15", 160, false, Precond::none},
                                     {"poisson7", 64, false, Precond::none},
                                     {"poisson5", 100, false, Precond::none},
                                     {"poisson7", 256, true, Precond::none},
                                     {"jumps7", 200, true, Precond::jacobi}}};

// Recomputes the residual with cuSPARSE and on the host.
void check(const Case& run, const linalg::Report& report, const sparse::Csr<double>& a,
           const Array<double>& b, const Array<double>& x) {
  const auto product = empty<double>(b.shape());
  const auto multiply = vendor_product(VendorAlgorithm::csr_repeatable, a, x, product);
  multiply();
  const auto host_product = product.to_vector();
  const auto host_b = b.to_vector();
  double residual_squared = 0;
  double b_squared = 0;
  for (std::size_t i = 0; i < host_b.size(); ++i) {
    residual_squared += (host_b[i] - host_product[i]) * (host_b[i] - host_product[i]);
    b_squared += host_b[i] * host_b[i];
  }
  const double residual = std::sqrt(residual_squared / b_squared);
  const bool finished = run.to_convergence ? residual <= 1e-8 : report.iterations == 100;
  if (!finished || !(std::abs(residual - report.relative_residual) <= 1e-3 * residual)) {
    throw Error(
        fmt::format("{}: the residual is {}, and {}", run.label(), residual, to_string(report)));
  }
}

}  // namespace

void cg(double bandwidth, const std::filesystem::path& cupy_log) {
  fmt::print(
      "| work | iterations | residual | set-up | solve | cold set-up + solve | of copy | CuPy "
      "| vs solve | vs set-up + solve |\n|---|---|---|---|---|---|---|---|---|---|\n");
  for (const Case& run : cases) {
    const auto a = sparse::gallery::make(run.name, run.n);
    const auto b = sparse::gallery::rhs(a.shape(0));
    const auto x = empty<double>(a.shape(0));
    linalg::Report report;
    std::vector<double> setups;
    std::vector<double> solves;
    double cold_ms = 0;
    for (int repeat = 0; repeat <= (run.to_convergence ? 3 : 7); ++repeat) {
      x.assign(0);
      std::optional<linalg::Solver<double>> solver;
      const double setup_ms = time_once([&] { solver.emplace(a, run.options()); });
      const double solve_ms = time_once([&] { report = solver->solve(b, x); });
      if (repeat == 0) {
        cold_ms = setup_ms + solve_ms;
      } else {
        setups.push_back(setup_ms);
        solves.push_back(solve_ms);
      }
    }
    check(run, report, a, b, x);

    // The product moves two vectors, the updates eight, and Jacobi reads its diagonal twice.
    const std::size_t vectors = run.precond == Precond::jacobi ? 12 : 10;
    const std::size_t bytes =
        (sparse::Packed<double>(a).nbytes() + vectors * b.nbytes()) * report.iterations;
    const double setup_ms = median(setups);
    const double solve_ms = median(solves);
    const double cupy_ms = logged_ms(cupy_log, run.label());
    fmt::print(
        "| {} | {} | {:.3g} | {:.2f} | {:.2f} | {:.1f} | {:.0f}% | {:.1f} | {:.2f}x | {:.2f}x |\n",
        run.label(), report.iterations, report.relative_residual, setup_ms, solve_ms, cold_ms,
        1e5 * static_cast<double>(bytes) / solve_ms / bandwidth, cupy_ms, cupy_ms / solve_ms,
        cupy_ms / (setup_ms + solve_ms));
  }
  fmt::print("\n");
}

void cg_memory() {
  const auto a = sparse::gallery::poisson7(256);
  const auto b = sparse::gallery::rhs(a.shape(0));
  const auto x = zeros<double>(a.shape(0));
  const std::size_t packed_bytes = sparse::Packed<double>(a).nbytes();
  fmt::print(
      "| poisson7(256) | packed matrix, MB | peak beyond it, A, b and x, in vectors "
      "| driver allocations in the first solve | in the second |\n|---|---|---|---|---|\n");
  for (const Precond precond : {Precond::none, Precond::jacobi}) {
    trim_memory();
    reset_peak_memory();
    const MemoryStats before = memory_stats();
    linalg::Solver<double> solver(a, {.precond = precond, .maxiter = 20});
    solver.solve(b, x);
    const MemoryStats first = memory_stats();
    solver.solve(b, x);
    const MemoryStats second = memory_stats();
    const std::size_t beyond = second.peak_bytes - before.bytes_in_use - packed_bytes;
    fmt::print("| {} | {:.0f} | {:.2f} | {} | {} |\n", to_string(precond),
               static_cast<double>(packed_bytes) / 1e6,
               static_cast<double>(beyond) / static_cast<double>(b.nbytes()),
               first.driver_allocations - before.driver_allocations,
               second.driver_allocations - first.driver_allocations);
  }
  fmt::print("\n");
}

}  // namespace bench
