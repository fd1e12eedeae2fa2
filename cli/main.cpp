#include <algorithm>
#include <iostream>
#include <new>
#include <optional>
#include <string_view>

#include <CLI/CLI.hpp>

#include <cusk/core/device.hpp>

#include "commands.hpp"
#include "output.hpp"

namespace {

CLI::App* add_solve(CLI::App& app, cli::SolveArguments& arguments) {
  CLI::App* solve = app.add_subcommand("solve", "Solve A x = b, starting from x = 0");
  solve->add_option("A", arguments.matrix, "A Matrix Market file, or gallery:NAME:SIZE")
      ->required();
  solve
      ->add_option("--rhs", arguments.rhs,
                   "A Matrix Market file with b, or one in each column (default: ones)")
      ->type_name("FILE");
  solve->add_option("--out", arguments.out, "Write x to this .mtx file, converged or not")
      ->type_name("FILE");
  solve
      ->add_option("--method", arguments.method,
                   "auto, cg, fcg, minres, gmres, fgmres, bicgstab, idr, lsqr or lsmr")
      ->type_name("NAME")
      ->capture_default_str();
  solve
      ->add_option("--precond", arguments.precond,
                   "auto, none, jacobi, block-jacobi, chebyshev, sgs, ilu0, ic0 or fsai")
      ->type_name("NAME")
      ->capture_default_str();
  solve->add_option("--rtol", arguments.rtol, "Stop at |b - Ax| <= rtol |b|")
      ->capture_default_str();
  solve->add_option("--atol", arguments.atol, "Or stop at |b - Ax| <= atol");
  solve->add_option("--maxiter", arguments.maxiter, "The most iterations (default: 10 per row)")
      ->type_name("INT");
  solve->add_option("--restart", arguments.restart, "The steps in a cycle of GMRES (default: 30)")
      ->type_name("INT");
  solve
      ->add_option("--block-size", arguments.block_size,
                   "For block-jacobi (default: A's own, or 4)")
      ->type_name("INT");
  solve->add_option("--shift", arguments.shift, "ilu0 and ic0 factor A + shift diag(A)");
  solve->add_option("--damp", arguments.damp,
                    "lsqr and lsmr add damp^2 |x|^2 to what they minimize");
  solve
      ->add_option("--null-space", arguments.null_space,
                   "constant, or a file with a vector in each column")
      ->type_name("FILE");
  solve->add_option("--plot", arguments.plot, "Draw the residual's history in this .svg file")
      ->type_name("FILE");
  solve->footer("Example: cusk solve gallery:poisson7:64 --out x.mtx");
  return solve;
}

int run(int argc, char** argv) {
  CLI::App app("Sparse linear systems on the GPU, or on the CPU where there is none.", "cusk");
  app.set_version_flag("--version", "cusk " CUSK_VERSION);
  app.footer("Exit status: 0 done, 1 not converged, 2 bad input or usage.");
  app.require_subcommand(0, 1);

  cli::SolveArguments arguments;
  CLI::App* solve = add_solve(app, arguments);
  CLI::App* devices = app.add_subcommand("devices", "List the devices, or say why there is no GPU");
  std::optional<std::string> device;
  bool json = false;
  for (CLI::App* command : {&app, solve, devices}) {
    command
        ->add_option("--device", device,
                     "cpu, cuda or cuda:N (default: $CUSK_DEVICE, else a GPU, else the CPU)")
        ->type_name("NAME");
    // An unset shell variable would otherwise be read as zero, or as an option left out.
    for (CLI::Option* option : command->get_options()) {
      option->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
    }
    command->add_flag("--json", json, "Print one JSON object");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, solve or devices,");

  const cusk::DeviceScope on(device ? cusk::Device::parse(*device) : cusk::Device::current());
  const int status = solve->parsed() ? cli::solve(arguments, json) : cli::list_devices(json);
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // Looked for by hand, because a usage error can come before the flag is parsed.
  const bool json = std::count(argv, argv + argc, std::string_view("--json")) > 0;
  try {
    return run(argc, argv);
  } catch (const CLI::ParseError& error) {
    cli::print_error(std::string(error.what()) + "; see cusk --help", json);
  } catch (const std::bad_alloc&) {
    cli::print_error("out of host memory", json);
  } catch (const std::exception& error) {
    cli::print_error(error.what(), json);
  }
  return cli::bad_input;
}
