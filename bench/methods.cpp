// What an iteration of each method moves and holds, and what each preconditioner costs and saves.

#include <array>

#include <fmt/core.h>

#include <cusk/linalg.hpp>

#include "groups.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;
using linalg::Method;
using linalg::Precond;

// The vectors are those that an iteration's formulas read or write, with everything between two
// reductions fused; a mean over the cycle for GMRES(30) and IDR(4). The flexible methods get the
// identity in CSR as their M, which moves four vectors' bytes.
struct Formula {
  Method method;
  int matrices, vectors, textbook_vectors;
  bool has_m = false;
};

constexpr std::array<Formula, 9> formulas{{{Method::cg, 1, 10, 3},
                                           {Method::fcg, 1, 17, 4, true},
                                           {Method::minres, 1, 12, 6},
                                           {Method::gmres, 1, 38, 31},
                                           {Method::fgmres, 1, 44, 61, true},
                                           {Method::bicgstab, 2, 19, 6},
                                           {Method::idr, 1, 17, 15},
                                           {Method::lsqr, 2, 11, 3},
                                           {Method::lsmr, 2, 13, 4}}};

}  // namespace

void methods(double bandwidth) {
  const auto a = sparse::gallery::poisson7(256);
  const auto b = sparse::gallery::rhs(a.shape(0));
  const auto x = zeros<double>(a.shape(0));
  const auto identity = sparse::eye(a.shape(0));
  const std::size_t packed_bytes = sparse::Packed<double>(a).nbytes();
  fmt::print(
      "| poisson7(256) | an iteration | matrices + vectors moved | of copy | vectors held | "
      "textbook "
      "| driver allocations in update and solve |\n|---|---|---|---|---|---|---|\n");
  for (const Formula& formula : formulas) {
    linalg::SolverOptions options{.method = formula.method, .precond = Precond::none, .rtol = 0};
    if (formula.has_m) {
      options.precond = Precond::user;
      options.M = identity;
    }
    trim_memory();
    const std::size_t before = memory_stats().bytes_in_use;
    linalg::Solver<double> solver(a, options);
    reset_peak_memory();
    linalg::Report report;
    const auto time_for = [&](std::int64_t iterations) {
      std::vector<double> samples;
      for (int repeat = 0; repeat < 3; ++repeat) {
        x.assign(0);
        samples.push_back(time_once([&] { report = solver.solve(b, x, {.maxiter = iterations}); }));
      }
      if (report.iterations != iterations) throw Error(to_string(report));
      return median(samples);
    };
    const double short_ms = time_for(30);
    const MemoryStats first = memory_stats();
    solver.update(a);
    const double ms = (time_for(90) - short_ms) / 60;
    const std::size_t allocations = memory_stats().driver_allocations - first.driver_allocations;
    require_residual(report, a, b, x);

    const std::size_t moved = formula.matrices * packed_bytes + formula.vectors * b.nbytes();
    const std::size_t held = first.peak_bytes - before - packed_bytes;
    fmt::print("| {} | {:.3f} | {} + {} | {:.0f}% | {:.2f} | {} | {} |\n",
               to_string(formula.method), ms, formula.matrices, formula.vectors,
               1e5 * static_cast<double>(moved) / ms / bandwidth,
               static_cast<double>(held) / static_cast<double>(b.nbytes()),
               formula.textbook_vectors, allocations);
  }
  fmt::print("\n");
}

void preconditioners() {
  for (const auto& [name, n] : {std::pair{"poisson7", 32}, {"poisson7", 200}, {"fem15", 100}}) {
    const auto a = sparse::gallery::make(name, n);
    const auto b = sparse::gallery::rhs(a.shape(0));
    const auto x = empty<double>(a.shape(0));
    fmt::print(
        "| CG to 1e-8, {}({}) | iterations | set-up | update | solve |\n|---|---|---|---|---|\n",
        name, n);
    for (const Precond precond : {Precond::jacobi, Precond::block_jacobi, Precond::chebyshev,
                                  Precond::sgs, Precond::ilu0, Precond::ic0, Precond::fsai}) {
      std::array<double, 3> ms{};
      linalg::Report report;
      // The first round warms up.
      for (int round = 0; round < 2; ++round) {
        std::optional<linalg::Solver<double>> solver;
        const auto changed = a * 2;
        x.assign(0);
        ms = {time_once([&] {
                solver.emplace(changed, linalg::SolverOptions{Method::cg, precond});
              }),
              time_once([&] { solver->update(a); }),
              time_once([&] { report = solver->solve(b, x); })};
      }
      if (!report.converged()) throw Error(to_string(report));
      require_residual(report, a, b, x);
      fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f} |\n", to_string(precond), report.iterations,
                 ms[0], ms[1], ms[2]);
    }
    fmt::print("\n");
  }
}

}  // namespace bench
