#pragma once

#include <map>
#include <string>

#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// The names and values with which set_option turns the default options into these. Vectors, hints,
/// M and the callback have none.
std::map<std::string, std::string> settings_of(const linalg::SolverOptions& options);

/// The names that parse_method and parse_precond take, with commas between them.
std::string method_names();
std::string preconditioner_names();

/// What a hint must hold.
enum class HintForm : std::uint8_t {
  labels,  ///< An integer for each unknown.
  points,  ///< A row of reals for each node.
  matrix,
};

/// Throws ValueError, which lists the known names.
HintForm form_of_hint(std::string_view name);
std::string hint_names();

}  // namespace cusk::detail
