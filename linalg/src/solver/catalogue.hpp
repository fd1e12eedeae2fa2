#pragma once

// The catalogue has a row for each method and preconditioner: its name, and the options that it
// reads. Parsing, the program's help and the report of unused options follow from it.

#include <string>
#include <vector>

#include <cusk/linalg/options.hpp>

namespace cusk::detail {

/// The options that differ from their defaults, among those that only some rows read.
std::vector<std::string> special_options(const linalg::SolverOptions& options);

/// Removes the names of the options that this method or preconditioner reads.
void cross_off(std::vector<std::string>& options, linalg::Method method);
void cross_off(std::vector<std::string>& options, linalg::Precond precond);

}  // namespace cusk::detail
