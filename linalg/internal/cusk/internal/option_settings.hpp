#pragma once

#include <map>
#include <string>

#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// The names and values with which set_option turns the default options into these. Vectors, M and
/// the callback have none.
std::map<std::string, std::string> settings_of(const linalg::SolverOptions& options);

}  // namespace cusk::detail
