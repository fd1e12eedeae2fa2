#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reading.hpp"

namespace cli {

enum ExitStatus : int { done = 0, not_converged = 1, bad_input = 2 };

struct SolveArguments {
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> guess;
  std::optional<std::string> out;
  std::optional<std::string> method;
  std::optional<std::string> precond;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> maxiter;  ///< So that 1e5 is understood, and 010 is not octal.
  std::optional<double> restart;
  std::optional<double> block_size;
  std::optional<std::string> coordinates;
  bool shows_hierarchy = false;
  std::optional<double> shift;
  std::optional<double> damp;
  std::optional<std::string> null_space;
  std::optional<std::string> near_null_space;
  std::optional<std::string> plot;
  std::optional<std::size_t> direct_memory;
  std::vector<std::string> settings;
  std::vector<std::string> hints;
  bool is_single = false;
  ReadArguments reading;
};

struct EigsArguments {
  std::string matrix;
  std::optional<double> k;
  std::optional<std::string> which;
  std::optional<double> sigma;
  std::optional<std::string> mass;
  double tol = 1e-8;
  std::optional<double> maxiter;
  std::optional<std::string> out;
  std::vector<std::string> hints;
  ReadArguments reading;
};

struct InfoArguments {
  std::string operand;
  std::optional<std::string> spy;
  ReadArguments reading;
};

struct ConvertArguments {
  std::string in;
  std::string out;
  bool compresses = false;
  ReadArguments reading;
};

// Each works on the current device, and throws for bad input.
ExitStatus solve(const SolveArguments& arguments, bool json);
ExitStatus eigs(const EigsArguments& arguments, bool json);
ExitStatus info(const InfoArguments& arguments, bool json);
ExitStatus convert(const ConvertArguments& arguments, bool json);
ExitStatus list_devices(bool json);

}  // namespace cli
