#pragma once

#include <mpi.h>

#include "solve_output.hpp"

namespace cli {

/// Within distributed::together. Only the first rank writes files.
Outcome solve_across(MPI_Comm ranks, const SolveArguments& arguments);

}  // namespace cli
