#include "solve_output.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cusk/internal/write_file.hpp>

#include "output.hpp"
#include "plot.hpp"

namespace cli {
namespace {

using namespace cusk;

nlohmann::ordered_json or_null(std::optional<double> value) {
  return value ? nlohmann::ordered_json(*value) : nullptr;
}

nlohmann::ordered_json attempts_of(const linalg::Report& report) {
  auto attempts = nlohmann::ordered_json::array();
  for (const linalg::Attempt& attempt : report.attempts) {
    attempts.push_back({{"method", to_string(attempt.method)},
                        {"preconditioner", to_string(attempt.precond)},
                        {"status", to_string(attempt.status)},
                        {"iterations", attempt.iterations},
                        {"relative_residual", or_null(attempt.relative_residual)},
                        {"reason", attempt.reason}});
  }
  return attempts;
}

nlohmann::ordered_json levels_of(const linalg::Hierarchy& hierarchy) {
  auto levels = nlohmann::ordered_json::array();
  for (const auto& level : hierarchy.levels) {
    levels.push_back({{"rows", level.rows},
                      {"entries", level.entries},
                      {"setup_ms", level.setup_ms()},
                      {"ranks", level.ranks},
                      {"messages", level.messages},
                      {"bytes", level.bytes}});
  }
  return levels;
}

void print_choices(const linalg::Report& report) {
  if (!report.choice.empty()) fmt::print("chosen because     {}\n", report.choice);
  for (const std::string& part : report.nested) fmt::print("within it          {}\n", part);
  if (report.factored_on) fmt::print("factored on        {}\n", to_string(*report.factored_on));
  for (const linalg::Attempt& attempt : report.attempts) {
    fmt::print("also tried         {}\n", to_string(attempt));
  }
  for (const std::string& note : report.adjustments) fmt::print("note               {}\n", note);
  for (const std::string& name : report.unused_options) {
    fmt::print("unused option      {}\n", name);
  }
}

}  // namespace

void print_outcome(const Outcome& outcome, const SolveArguments& arguments, bool json) {
  const auto& [report, rows, nnz, hierarchy, ranks] = outcome;
  const std::string device = to_string(Device::current());
  if (json) {
    print_json(
        {{"status", to_string(report.status)},
         {"iterations", report.iterations},
         {"relative_residual", report.relative_residual},
         {"method", to_string(report.method)},
         {"preconditioner", to_string(report.precond)},
         {"device", device},
         {"ranks", ranks},
         {"setup_ms", report.setup_ms},
         {"solve_ms", report.solve_ms},
         {"rows", rows},
         {"nnz", nnz},
         {"reason", report.reason},
         {"condition_estimate", or_null(report.condition_estimate)},
         {"normal_residual", or_null(report.normal_residual)},
         {"error_estimate", or_null(report.error_estimate)},
         {"limited_by_precision", report.limited_by_precision},
         {"choice", report.choice},
         {"adjustments", report.adjustments},
         {"unused_options", report.unused_options},
         {"nested", report.nested},
         {"rtol", report.rtol},
         {"atol", report.atol},
         {"attempts", attempts_of(report)},
         {"factored_on",
          report.factored_on ? nlohmann::ordered_json(to_string(*report.factored_on)) : nullptr},
         {"levels", levels_of(hierarchy)}});
  } else {
    fmt::print(
        "matrix             {} rows, {} entries\n"
        "solver             {}, preconditioner {}, on {}\n"
        "status             {}\n"
        "iterations         {}\n"
        "relative residual  {:.3g}\n"
        "time               {:.3f} ms set-up, {:.3f} ms solve\n",
        rows, nnz, to_string(report.method), to_string(report.precond),
        ranks > 1 ? fmt::format("{} ranks, the first on {}", ranks, device) : device,
        to_string(report.status), report.iterations, report.relative_residual, report.setup_ms,
        report.solve_ms);
    if (report.normal_residual) fmt::print("normal residual    {:.3g}\n", *report.normal_residual);
    if (report.error_estimate) fmt::print("estimated error    {:.1g}\n", *report.error_estimate);
    if (report.limited_by_precision) {
      fmt::print("limited by         precision: rounding x alone leaves that residual\n");
    }
    if (report.condition_estimate) {
      fmt::print("condition number   at least {:.3g}, with the preconditioner\n",
                 *report.condition_estimate);
    }
    print_choices(report);
    if (arguments.shows_hierarchy) fmt::print("\n{}", to_string(hierarchy));
  }
}

void draw_history(const linalg::Report& report, const linalg::SolverOptions& options,
                  const SolveArguments& arguments) {
  const double rtol = options.rtol.value_or(arguments.is_single ? 1e-5 : 1e-8);
  if (arguments.plot) detail::write_file(*arguments.plot, plot_history(report, rtol));
}

}  // namespace cli
