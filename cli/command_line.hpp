#pragma once

// What the command lines of cusk and cusk-mpi share.

#include <functional>
#include <span>
#include <string_view>

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace cli {

inline constexpr const char* operand_help = "FILE, FILE:NAME or gallery:NAME:SIZE";

struct CommonArguments {
  std::optional<std::string> device;
  bool json = false;
};

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments);

void add_hints(CLI::App& command, std::vector<std::string>& hints);
void add_reading(CLI::App& command, ReadArguments& arguments);

/// After a command's own options.
void add_common(CLI::App& command, CommonArguments& arguments);

/// Returns what `run` does, or prints what it throws and returns bad_input.
int reporting_errors(std::string_view program, std::span<char* const> arguments,
                     const std::function<int()>& run);

}  // namespace cli
