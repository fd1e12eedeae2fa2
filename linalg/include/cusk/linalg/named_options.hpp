#pragma once

#include <string_view>

#include <cusk/linalg/options.hpp>

namespace cusk::linalg {

/// Sets an option from text such as an input file's: `set_option(options, "rtol", "1e-10")`.
/// "default" restores it, and `null_space` takes "constant" or "none". A dotted name such as
/// "field.0.precond" reaches a solver within a composed preconditioner. Throws ValueError, which
/// lists the known names or values, and changes nothing.
void set_option(SolverOptions& options, std::string_view name, std::string_view value);

}  // namespace cusk::linalg
