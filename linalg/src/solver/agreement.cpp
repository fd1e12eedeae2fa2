#include "solver/agreement.hpp"

#include <fmt/core.h>

#include <cusk/internal/option_settings.hpp>

#include "operator/operator.hpp"

namespace cusk::detail {
namespace {

std::string columns_of(const Shape& shape) {
  return shape.size() == 2 ? fmt::format("{} columns", shape[1]) : "a vector";
}

std::string kind_of(const AnyOperator& m) {
  const auto kind = [](const auto& given) -> std::string {
    if constexpr (requires { given.implementation(); }) {
      if (given.implementation().as_diagonal()) return "a diagonal";
      return given.implementation().is_function() ? "a function" : "a matrix";
    } else {
      return "";
    }
  };
  return std::visit(kind, m.held);
}

std::string text_of(const linalg::SolverOptions& options) {
  auto settings = settings_of(options);
  if (options.M.held.index() != 0) settings["M"] = kind_of(options.M);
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
  if (space.is_spread()) space.ranks->require_same("the options", text_of(options));
}

void require_agreement(const Space& space, const linalg::UpdateOptions& options) {
  if (!space.is_spread()) return;
  space.ranks->require_same("the update's options",
                            fmt::format("keep_preconditioner={}", options.keep_preconditioner));
}

void require_agreement(const Space& space, const linalg::SolveOptions& limits, const Shape& of_b) {
  if (!space.is_spread()) return;
  const linalg::SolverOptions options{
      .rtol = limits.rtol, .atol = limits.atol.value_or(0), .maxiter = limits.maxiter};
  space.ranks->require_same("the solve's arguments",
                            fmt::format("{} for b, and {}", columns_of(of_b), text_of(options)));
}

}  // namespace cusk::detail
