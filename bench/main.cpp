#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cusk/core.hpp>

#include "groups.hpp"
#include "timing.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> all{"first-use", "arrays", "products", "sparse",
                                     "scaling",   "solves", "methods",  "preconditioners"};
  std::vector<std::string> groups = all;
  std::string cupy_log;
  CLI::App app("Times cusk, cuSPARSE and a device copy in one run. Times are in ms.");
  app.add_option("groups", groups, "What to measure; all by default")->check(CLI::IsMember(all));
  app.add_option("--cupy", cupy_log, "CuPy's times on this machine")->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);

  const cusk::DeviceScope on(cusk::Device::cuda());
  const double bandwidth = bench::copy_bandwidth();
  fmt::print("{}; a device copy moves {:.0f} GB/s\n\n", cusk::devices().at(1).name,
             bandwidth / 1e9);
  for (const std::string& group : groups) {
    if (group == "first-use") bench::first_use();
    if (group == "arrays") bench::arrays(bandwidth, cupy_log);
    if (group == "products") bench::products(bandwidth);
    if (group == "sparse") bench::sparse_algebra(bandwidth, cupy_log);
    if (group == "scaling") bench::sparse_scaling();
    if (group == "solves") bench::solves(bandwidth, cupy_log);
    if (group == "methods") bench::methods(bandwidth);
    if (group == "preconditioners") bench::preconditioners();
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cusk-bench: %s\n", error.what());
  return 1;
}
