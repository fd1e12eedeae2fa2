#include "solver/agreement.hpp"

#include <fmt/core.h>

#include <cusk/internal/operator.hpp>
#include <cusk/internal/option_settings.hpp>

namespace cusk::detail {
namespace {

std::string columns_of(const Shape& shape) {
  return shape.size() == 2 ? fmt::format("{} columns", shape[1]) : "a vector";
}

std::string kind_of(const Operator& m) {
  if (m.as_diagonal()) return "a diagonal";
  return m.is_function() ? "a function" : "a matrix";
}

std::string summary_of(const linalg::SolverOptions& options) {
  auto settings = settings_of(options);
  if (options.M.held) settings["M"] = kind_of(*options.M.held);
  for (const auto& [name, hint] : options.hints) {
    const auto& array = hint.array();
    settings["the hint " + name] = array ? columns_of(array->shape) : "a matrix";
  }
  if (const auto& given = options.null_space.untyped()) {
    settings["null_space"] = columns_of(given->shape);
  }
  if (!options.near_null_space.empty()) {
    const auto& given = options.near_null_space.untyped();
    settings["near_null_space"] = given ? columns_of(given->shape) : "constant";
  }
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  }
  return text.empty() ? "the defaults" : text;
}

}  // namespace

void require_agreement(const Space& space, const linalg::SolverOptions& options) {
  if (space.is_distributed()) space.ranks->require_same("the options", summary_of(options));
}

void require_agreement(const Space& space, const linalg::UpdateOptions& options) {
  if (!space.is_distributed()) return;
  space.ranks->require_same("the update's options",
                            fmt::format("keep_preconditioner={}", options.keep_preconditioner));
}

void require_agreement(const Space& space, const Limits& limits, const Shape& of_b) {
  if (!space.is_distributed()) return;
  const linalg::SolverOptions options = limits.given_in({});
  space.ranks->require_same("the solve's arguments",
                            fmt::format("{} for b, and {}", columns_of(of_b), summary_of(options)));
}

}  // namespace cusk::detail
