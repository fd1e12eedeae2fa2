#include <array>
#include <ostream>

#include <fmt/ranges.h>

#include <cusk/linalg/report.hpp>

namespace cusk::linalg {
namespace {

std::string name_of(Method method, Precond precond) {
  if (method == Method::direct) return "the direct solve";
  if (precond == Precond::none) return to_string(method);
  return fmt::format("{} with {}", to_string(method),
                     precond == Precond::user ? "your M" : to_string(precond));
}

std::string count_of(std::int64_t iterations) {
  return fmt::format("{} iteration{}", iterations, iterations == 1 ? "" : "s");
}

}  // namespace

std::string to_string(Status status) {
  // In the order of the enumerators.
  constexpr std::array names{"converged",  "iteration_limit", "stagnated", "not_positive_definite",
                             "not_finite", "cancelled",       "breakdown", "inconsistent",
                             "inaccurate", "out_of_memory"};
  return names.at(static_cast<std::size_t>(status));
}

std::ostream& operator<<(std::ostream& out, Status status) { return out << to_string(status); }

std::string to_string(const Attempt& attempt) {
  const std::string method = name_of(attempt.method, attempt.precond);
  if (!attempt.relative_residual) {
    return fmt::format("{}, which could not be set up: {}", method, attempt.reason);
  }
  return fmt::format("{}, which ended as {} after {}, at {:.3g}", method, to_string(attempt.status),
                     count_of(attempt.iterations), *attempt.relative_residual);
}

std::string to_string(const Report& report) {
  const std::string method = name_of(report.method, report.precond);
  const std::string iterations = count_of(report.iterations);
  std::string residual = fmt::format("a relative residual of {:.3g}", report.relative_residual);
  if (report.normal_residual) {
    residual += fmt::format(" (of the normal equations, {:.3g})", *report.normal_residual);
  }
  if (report.error_estimate) {
    residual += fmt::format(" and an estimated error of {:.1g}", *report.error_estimate);
  }
  std::string text = report.converged()
                         ? fmt::format("{} converged in {}, to {}.", method, iterations, residual)
                         : fmt::format("{} did not converge, stopping after {} at {}: {}.", method,
                                       iterations, residual, report.reason);
  if (report.limited_by_precision) {
    text += " Precision set the limit: rounding x alone leaves that residual.";
  }
  if (!report.choice.empty()) text += fmt::format(" It was chosen because {}.", report.choice);
  if (!report.nested.empty()) text += fmt::format(" It has {}.", fmt::join(report.nested, ", "));
  if (report.factored_on) {
    text += fmt::format(" A was factored on {}.", to_string(*report.factored_on));
  }
  for (const Attempt& attempt : report.attempts) {
    text += fmt::format(" It also tried {}.", to_string(attempt));
  }
  for (const std::string& adjustment : report.adjustments) text += fmt::format(" {}.", adjustment);
  if (!report.unused_options.empty()) {
    text += fmt::format(" Nothing in this solve used {}.", fmt::join(report.unused_options, ", "));
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  return out << to_string(report);
}

}  // namespace cusk::linalg
