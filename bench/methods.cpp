// What an iteration of each method moves and holds, and what each preconditioner costs and saves.

#include <algorithm>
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

struct Costs {
  double iteration_ms, update_ms;
  double vectors_held;  // Beyond A, b, x and the packed matrix.
  std::size_t packed_bytes, driver_allocations;
};

Costs costs_of(const sparse::Csr<double>& a, const linalg::SolverOptions& options) {
  const auto b = sparse::gallery::rhs(a.shape(0));
  const auto x = zeros<double>(a.shape(1));
  const auto changed = a * 2;
  const std::size_t packed_bytes = sparse::Packed<double>(a).nbytes();
  trim_memory();
  const std::size_t before = memory_stats().bytes_in_use;
  reset_peak_memory();
  linalg::Solver<double> solver(changed, options);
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
  const double update_ms = time_once([&] { solver.update(a); });
  const double ms = (time_for(90) - short_ms) / 60;
  const std::size_t allocations = memory_stats().driver_allocations - first.driver_allocations;
  require_residual(report, a, b, x);
  const std::size_t held = first.peak_bytes - before - packed_bytes;
  return {ms, update_ms, static_cast<double>(held) / static_cast<double>(b.nbytes()), packed_bytes,
          allocations};
}

double percent_of_copy(const Formula& formula, const Costs& costs, std::int64_t rows,
                       double bandwidth) {
  const std::size_t moved =
      formula.matrices * costs.packed_bytes + formula.vectors * rows * sizeof(double);
  return 1e5 * static_cast<double>(moved) / costs.iteration_ms / bandwidth;
}

// What LSQR holds depends on whether A's entries lie along diagonals.
void adjoints(double bandwidth) {
  const Formula& lsqr = *std::ranges::find(formulas, Method::lsqr, &Formula::method);
  fmt::print(
      "| lsqr | set-up | update | an iteration | of copy | vectors held "
      "|\n|---|---|---|---|---|---|\n");
  for (const auto& [name, n] : {std::pair{"poisson7", 256},
                                {"convdiff7", 200},
                                {"poisson27", 160},
                                {"fem15", 160},
                                {"elasticity", 72}}) {
    const auto a = sparse::gallery::make(name, n);
    const linalg::SolverOptions options{
        .method = Method::lsqr, .precond = Precond::none, .rtol = 0};
    const Costs costs = costs_of(a, options);
    const Timing setup = time_calls([&] { const linalg::Solver<double> solver(a, options); }, 1);
    fmt::print("| {}({}) | {:.1f} | {:.1f} | {:.3f} | {:.0f}% | {:.2f} |\n", name, n, setup.ms,
               costs.update_ms, costs.iteration_ms,
               percent_of_copy(lsqr, costs, a.shape(0), bandwidth), costs.vectors_held);
  }
  fmt::print("\n");
}

}  // namespace

void methods(double bandwidth) {
  const auto a = sparse::gallery::poisson7(256);
  const auto identity = sparse::eye(a.shape(0));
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
    const Costs costs = costs_of(a, options);
    fmt::print("| {} | {:.3f} | {} + {} | {:.0f}% | {:.2f} | {} | {} |\n",
               to_string(formula.method), costs.iteration_ms, formula.matrices, formula.vectors,
               percent_of_copy(formula, costs, a.shape(0), bandwidth), costs.vectors_held,
               formula.textbook_vectors, costs.driver_allocations);
  }
  fmt::print("\n");
  adjoints(bandwidth);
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
                solver.emplace(changed,
                               linalg::SolverOptions{.method = Method::cg, .precond = precond});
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
