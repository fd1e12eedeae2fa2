#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cusk/core.hpp>

#include "groups.hpp"
#include "timing.hpp"

int main(int argc, char** argv) try {
  std::string cupy_log;
  std::string system;
  double bandwidth = 0;
  const std::vector<std::pair<std::string, std::function<void()>>> all{
      {"first-use", bench::first_use},
      {"arrays", [&] { bench::arrays(bandwidth, cupy_log); }},
      {"products", [&] { bench::products(bandwidth); }},
      {"sparse", [&] { bench::sparse_algebra(bandwidth, cupy_log); }},
      {"scaling", bench::sparse_scaling},
      {"solves", [&] { bench::solves(bandwidth, cupy_log); }},
      {"methods", [&] { bench::methods(bandwidth); }},
      {"preconditioners", bench::preconditioners},
      {"multigrid", [&] { bench::multigrid(system); }},
      {"multigrid-cases", bench::multigrid_cases},
      {"multigrid-scaling", bench::multigrid_scaling},
      {"factorizations", [&] { bench::factorizations(cupy_log); }},
      {"direct", bench::direct},
      {"fft-random", [&] { bench::transforms_and_draws(bandwidth, cupy_log); }},
      {"c", bench::c_interface},
      {"hdf5", bench::hdf5},
      {"checkpoints", bench::checkpoints},
      {"matrix-market", bench::matrix_market}};
  std::vector<std::string> groups;
  CLI::App app("Times cusk, cuSPARSE and a device copy in one run. Times are in ms.");
  app.add_option("groups", groups, "What to measure; all by default")->check(CLI::IsMember(all));
  app.add_option("--cupy", cupy_log, "CuPy's times on this machine")->check(CLI::ExistingFile);
  app.add_option("--system", system, "The only one that the group multigrid solves");
  CLI11_PARSE(app, argc, argv);

  const cusk::DeviceScope on(cusk::Device::cuda());
  bandwidth = bench::copy_bandwidth();
  fmt::print("{}; a device copy moves {:.0f} GB/s\n\n", cusk::devices().at(1).name,
             bandwidth / 1e9);
  for (const auto& [name, run] : all) {
    if (groups.empty() || std::ranges::count(groups, name) > 0) run();
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cusk-bench: %s\n", error.what());
  return 1;
}
