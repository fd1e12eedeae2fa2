#include <ostream>

#include <fmt/core.h>

#include <cusk/linalg/report.hpp>

namespace cusk::linalg {

std::string to_string(const Report& report) {
  const std::string method =
      report.precond == Precond::none
          ? to_string(report.method)
          : fmt::format("{} with {}", to_string(report.method),
                        report.precond == Precond::user ? "your M" : to_string(report.precond));
  const std::string iterations =
      fmt::format("{} iteration{}", report.iterations, report.iterations == 1 ? "" : "s");
  std::string residual = fmt::format("a relative residual of {:.3g}", report.relative_residual);
  if (report.normal_residual) {
    residual += fmt::format(" (of the normal equations, {:.3g})", *report.normal_residual);
  }
  if (report.converged()) {
    return fmt::format("{} converged in {}, to {}.", method, iterations, residual);
  }
  return fmt::format("{} did not converge, stopping after {} at {}: {}.", method, iterations,
                     residual, report.reason);
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  return out << to_string(report);
}

}  // namespace cusk::linalg
