#pragma once

#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/report.hpp>

#include "commands.hpp"

namespace cli {

struct Outcome {
  cusk::linalg::Report report;
  std::int64_t rows;
  std::int64_t nnz;
  cusk::linalg::Hierarchy hierarchy;
  int ranks = 1;
};

void print_outcome(const Outcome& outcome, const SolveArguments& arguments, bool json);

/// If the arguments ask for that.
void draw_history(const cusk::linalg::Report& report, const cusk::linalg::SolverOptions& options,
                  const SolveArguments& arguments);

}  // namespace cli
