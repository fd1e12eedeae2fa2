// The default solver on elliptic systems: its stages, updates and growth. field/ times it beside
// hypre.

#include <array>

#include <fmt/core.h>

#include <cusk/linalg.hpp>

#include "groups.hpp"
#include "hard_systems.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;
using Level = linalg::Hierarchy::Level;

constexpr std::array<std::pair<const char*, std::int64_t>, 8> models{{{"poisson7", 256},
                                                                      {"poisson27", 160},
                                                                      {"poisson5", 4096},
                                                                      {"aniso5", 2048},
                                                                      {"jumps7", 200},
                                                                      {"fem15", 160},
                                                                      {"elasticity", 72},
                                                                      {"convdiff7", 200}}};

struct Measured {
  linalg::Report report;
  linalg::Hierarchy hierarchy;
  double setup_ms = 0, solve_ms = 0, cold_ms = 0, update_ms = 0;
  double peak = 0, plans = 0;  ///< Over the bytes of A.
  std::size_t driver_allocations = 0;

  double total_ms() const { return setup_ms + solve_ms; }
  double stage(double Level::*ms) const {
    double sum = 0;
    for (const Level& level : hierarchy.levels) sum += level.*ms;
    return sum;
  }
};

Measured measure(const sparse::Csr<double>& a, const Array<double>& b,
                 const linalg::SolverOptions& options = {}, bool updates = false) {
  const auto x = empty<double>(a.shape(0));
  const double bytes = bytes_of(a);
  const std::size_t before = memory_stats().bytes_in_use;
  const auto peak = [&] { return static_cast<double>(memory_stats().peak_bytes - before) / bytes; };
  Measured found;
  std::vector<double> setups;
  std::vector<double> solves;
  std::vector<double> updated;
  trim_memory();
  for (int repeat = 0; repeat < 4; ++repeat) {
    x.assign(0);
    reset_peak_memory();
    std::optional<linalg::Solver<double>> solver;
    setups.push_back(time_once([&] { solver.emplace(a, options); }));
    solves.push_back(time_once([&] { found.report = solver->solve(b, x); }));
    if (!found.report.converged()) throw Error(to_string(found.report));
    found.peak = peak();
    require_residual(found.report, a, b, x);
    reset_peak_memory();
    found.hierarchy = solver->hierarchy();
    if (updates) {
      a.data() *= 2.0;
      const std::size_t allocations = memory_stats().driver_allocations;
      updated.push_back(time_once([&] { solver->update(a); }));
      x.assign(0);
      if (!solver->solve(b, x).converged()) throw Error("a solve after an update failed");
      found.driver_allocations += memory_stats().driver_allocations - allocations;
      // Every set-up gets the same matrix: ties in the aggregation may fall otherwise for 2 A.
      a.data() *= 0.5;
    }
    found.peak = std::max(found.peak, peak());
  }
  found.plans = static_cast<double>(found.hierarchy.plan_bytes) / bytes;
  found.cold_ms = setups.front() + solves.front();
  found.setup_ms = median({setups.begin() + 1, setups.end()});
  found.solve_ms = median({solves.begin() + 1, solves.end()});
  if (updates) found.update_ms = median({updated.begin() + 1, updated.end()});
  return found;
}

void print_case(std::string_view name, const sparse::Csr<double>& a, const Array<double>& b,
                const linalg::SolverOptions& options = {}) {
  const Measured m = measure(a, b, options);
  fmt::print("| {} | {} | {} | {} | {:.2f} | {:.1f} | {:.1f} | {:.2f} |{}\n", name, a.shape(0),
             to_string(m.report.method), m.report.iterations, m.hierarchy.operator_complexity(),
             m.setup_ms, m.solve_ms, 1e6 * m.total_ms() / static_cast<double>(a.shape(0)),
             m.report.adjustments.empty() ? "" : " " + m.report.adjustments.back());
  std::fflush(stdout);
}

void print_case(std::string_view name, const sparse::Csr<double>& a,
                const linalg::SolverOptions& options = {}) {
  print_case(name, a, sparse::gallery::rhs(a.shape(0)), options);
}

void print_growth(const char* name, std::int64_t usual, std::int64_t tenfold) {
  struct Point {
    double rows, ms, bytes;
    std::int64_t iterations;
  };
  const auto at = [&](std::int64_t n) {
    const auto a = sparse::gallery::make(name, n);
    const Measured m = measure(a, sparse::gallery::rhs(a.shape(0)));
    return Point{static_cast<double>(a.shape(0)), m.total_ms(), m.peak * bytes_of(a),
                 m.report.iterations};
  };
  const Point small = at(usual);
  const Point large = at(tenfold);
  fmt::print("| {}({}) to ({}) | {:.1f}x | {} to {} | {:.1f}x | {:.1f}x |\n", name, usual, tenfold,
             large.rows / small.rows, small.iterations, large.iterations, large.ms / small.ms,
             large.bytes / small.bytes);
  std::fflush(stdout);
}

constexpr const char* case_header =
    "| system | rows | method | iterations | complexity | set-up | solve | ns a row |\n"
    "|---|---|---|---|---|---|---|---|\n";

}  // namespace

void multigrid(const std::string& only) {
  fmt::print(
      "| system | iterations | set-up | solve | both, cold | update | peak memory | plans | "
      "driver allocations |\n|---|---|---|---|---|---|---|---|---|\n");
  std::string stages =
      "| system | levels | complexity | smoothers | aggregation | prolongators | Galerkin | rest "
      "|\n"
      "|---|---|---|---|---|---|---|---|\n";
  int count = 0;
  for (const auto& [name, n] : models) {
    if (!only.empty() && only != name) continue;
    const auto a = sparse::gallery::make(name, n);
    const Measured m = measure(a, sparse::gallery::rhs(a.shape(0)), {}, true);
    fmt::print(
        "| {}({}) | {} | {:.1f} | {:.1f} | {:.0f} | {:.1f} ({:.0f}%) | {:.2f} | {:.2f} | {} |\n",
        name, n, m.report.iterations, m.setup_ms, m.solve_ms, m.cold_ms, m.update_ms,
        100 * m.update_ms / m.setup_ms, m.peak - m.plans, m.plans, m.driver_allocations);
    const std::array<double, 4> ms{m.stage(&Level::smoother_ms), m.stage(&Level::aggregation_ms),
                                   m.stage(&Level::prolongator_ms), m.stage(&Level::galerkin_ms)};
    stages += fmt::format("| {} | {} | {:.2f} | {:.1f} | {:.1f} | {:.1f} | {:.1f} | {:.1f} |\n",
                          name, m.hierarchy.levels.size(), m.hierarchy.operator_complexity(), ms[0],
                          ms[1], ms[2], ms[3], m.report.setup_ms - ms[0] - ms[1] - ms[2] - ms[3]);
    ++count;
  }
  if (count == 0) throw ValueError(only + " is none of the model systems");
  fmt::print("\n{}\n", stages);
}

void multigrid_cases() {
  fmt::print(case_header);
  const auto solid = sparse::gallery::elasticity(72);
  const auto modes = linalg::rigid_body_modes(grid_points(72));
  print_case("elasticity(72), rigid-body modes", solid, {.near_null_space = modes});
  print_case("the same, translations", solid, {.near_null_space = modes(slice(), slice(3))});
  print_case("poisson7(200)", sparse::gallery::poisson7(200));
  print_case("the same, renumbered at random", renumbered(sparse::gallery::poisson7(200)));
  for (const HardSystem& system : hard_systems()) {
    const auto a = system.make();
    Array<double> b = sparse::gallery::rhs(a.shape(0));
    b -= mean(b).item();
    print_case(system.name, a, b);
  }
  fmt::print("\n");
}

void multigrid_scaling() {
  fmt::print(case_header);
  for (const int n : {64, 128, 256, 512}) {
    print_case(fmt::format("poisson7({})", n), sparse::gallery::poisson7(n));
  }
  fmt::print("\n| system | rows | iterations | time | peak memory |\n|---|---|---|---|---|\n");
  print_growth("aniso5", 2048, 6476);
  print_growth("jumps7", 200, 431);
  print_growth("fem15", 160, 345);
  fmt::print("\n");
}

}  // namespace bench
