// The long form of the accuracy tests: counts wrong and missed answers among many random problems.

#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cusk/core.hpp>

#include "accuracy/trial.hpp"

int main(int argc, char** argv) try {
  const std::map<std::string, accuracy::Trial (*)(std::uint64_t, std::int64_t)> kinds{
      {"systems", accuracy::try_linear_system},
      {"least-squares", accuracy::try_least_squares},
      {"eigenvalues", accuracy::try_eigenvalues}};
  std::string kind;
  std::uint64_t first = 0;
  std::uint64_t count = 1000;
  std::int64_t most_rows = 50'000;
  bool shows_all = false;
  CLI::App app("Solves random problems on the current device, and compares with higher precision.");
  app.add_option("kind", kind)->required()->check(CLI::IsMember(kinds));
  app.add_option("--first", first, "The first seed");
  app.add_option("--count", count, "The number of problems");
  app.add_option("--rows", most_rows, "The most rows")->check(CLI::Range(100, 1'000'000));
  app.add_flag("--all", shows_all, "Prints every problem, not only the faults");
  CLI11_PARSE(app, argc, argv);

  struct Counts {
    std::map<std::string, int> outcomes;
    double worst = 0;  // Among those that converged.
  };
  std::map<std::string, Counts> by_options;
  bool has_faults = false;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const accuracy::Trial trial = kinds.at(kind)(seed, most_rows);
    const char* outcome = trial.is_wrong()    ? "wrong"
                          : trial.is_missed() ? "missed"
                          : trial.converged   ? "right"
                                              : "refused";
    Counts& counts = by_options[trial.has_defaults ? "defaults" : "restricted"];
    ++counts.outcomes[outcome];
    if (trial.converged) counts.worst = std::max(counts.worst, trial.error);
    const bool is_fault = trial.is_wrong() || trial.is_missed();
    has_faults = has_faults || is_fault;
    if (!shows_all && !is_fault) continue;
    fmt::print("{} {}: error {:.1e}, the reference's {:.1e}; {}\n", outcome, seed, trial.error,
               trial.reference_error, trial.description);
    std::fflush(stdout);
  }
  for (auto& [options, counts] : by_options) {
    auto& [outcomes, worst] = counts;
    fmt::print(
        "| {}, {}, on {} | {} right | {} refused | {} wrong | {} missed | errors up to {:.1e} |\n",
        kind, options, to_string(cusk::Device::current()), outcomes["right"], outcomes["refused"],
        outcomes["wrong"], outcomes["missed"], worst);
  }
  return has_faults ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cusk-accuracy: %s\n", error.what());
  return 2;
}
