#pragma once

#include <optional>
#include <string>

namespace cli {

enum ExitStatus : int { done = 0, not_converged = 1, bad_input = 2 };

struct SolveArguments {
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> out;
  std::string method = "auto";
  std::string precond = "auto";
  double rtol = 1e-8;
  double atol = 0;
  std::optional<double> maxiter;  ///< So that 1e5 is understood, and 010 is not octal.
  std::optional<double> restart;
  std::optional<double> block_size;
  double shift = 0;
  double damp = 0;
  std::optional<std::string> null_space;
  std::optional<std::string> plot;
};

// Each works on the current device, and throws for bad input.
ExitStatus solve(const SolveArguments& arguments, bool json);
ExitStatus list_devices(bool json);

}  // namespace cli
