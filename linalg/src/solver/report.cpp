#include <ostream>

#include <fmt/core.h>

#include <cusk/linalg/report.hpp>

namespace cusk::linalg {

std::string to_string(const Report& report) {
  const std::string method =
      report.precond == Precond::none
          ? to_string(report.method)
          : fmt::format("{} with {}", to_string(report.method), to_string(report.precond));
  const std::string iterations =
      fmt::format("{} iteration{}", report.iterations, report.iterations == 1 ? "" : "s");
  if (report.converged()) {
    return fmt::format("{} converged in {}, to a relative residual of {:.3g}.", method, iterations,
                       report.relative_residual);
  }
  return fmt::format("{} did not converge, stopping after {} at a relative residual of {:.3g}: {}.",
                     method, iterations, report.relative_residual, report.reason);
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  return out << to_string(report);
}

}  // namespace cusk::linalg
