#pragma once

#include <map>
#include <string>

#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// The names and values with which set_option turns the default options into these. Vectors, M and
/// the callback have none.
std::map<std::string, std::string> settings_of(const linalg::SolverOptions& options);

/// The names that parse_method and parse_precond take, with commas between them.
std::string method_names();
std::string preconditioner_names();

}  // namespace cusk::detail
