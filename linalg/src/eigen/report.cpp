#include <algorithm>
#include <ostream>

#include <fmt/ranges.h>

#include <cusk/linalg/eigen.hpp>

namespace cusk::linalg {

std::string to_string(const EigenReport& report) {
  const std::string work = fmt::format("{} iteration{} and {} products", report.iterations,
                                       report.iterations == 1 ? "" : "s", report.products);
  const double worst = report.residuals.empty() ? 0 : std::ranges::max(report.residuals);
  const std::string unused =
      report.unused_options.empty()
          ? ""
          : fmt::format(" Nothing used {}.", fmt::join(report.unused_options, ", "));
  if (report.converged()) {
    return fmt::format("Converged in {}, to residuals of up to {:.3g}, by {}{}{}.", work, worst,
                       report.method, report.note.empty() ? "" : "; ", report.note) +
           unused;
  }
  return fmt::format("Did not converge by {}, stopping after {} at residuals of up to {:.3g}: {}.",
                     report.method, work, worst, report.reason) +
         unused;
}

std::ostream& operator<<(std::ostream& out, const EigenReport& report) {
  return out << to_string(report);
}

}  // namespace cusk::linalg
