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

constexpr const char* operand_help = "FILE, FILE:NAME or gallery:NAME:SIZE";

CLI::App* add_solve(CLI::App& app, cli::SolveArguments& arguments) {
  CLI::App* solve =
      app.add_subcommand("solve", "Solve A x = b, by least squares if A is not square");
  solve->add_option("A", arguments.matrix, operand_help)->required();
  solve
      ->add_option("--rhs", arguments.rhs,
                   "A file with b, or with one in each column (default: ones)")
      ->type_name("FILE");
  solve->add_option("--guess", arguments.guess, "A file with the x to start from (default: zeros)")
      ->type_name("FILE");
  solve->add_option("--out", arguments.out, "Write x here, converged or not, as the extension says")
      ->type_name("FILE");
  solve
      ->add_option("--method", arguments.method,
                   "auto, cg, fcg, minres, gmres, fgmres, bicgstab, idr, lsqr, lsmr or direct")
      ->type_name("NAME")
      ->default_str("auto");
  solve
      ->add_option("--precond", arguments.precond,
                   "auto, none, jacobi, block-jacobi, chebyshev, sgs, ilu0, ic0, fsai or amg")
      ->type_name("NAME")
      ->default_str("auto");
  solve->add_option("--rtol", arguments.rtol,
                    "Stop at |b - Ax| <= rtol |b| (default: 1e-8, or 1e-5 with --single)");
  solve->add_option("--atol", arguments.atol, "Or stop at |b - Ax| <= atol");
  solve->add_option("--maxiter", arguments.maxiter, "The most iterations (default: 10 per row)")
      ->type_name("INT");
  solve->add_option("--restart", arguments.restart, "The steps in a cycle of GMRES (default: 30)")
      ->type_name("INT");
  solve
      ->add_option("--block-size", arguments.block_size,
                   "The unknowns at each node, for block-jacobi and amg (default: A's own)")
      ->type_name("INT");
  solve
      ->add_option("--coordinates", arguments.coordinates,
                   "A file with each node's 2 or 3 coordinates in a row, for amg on elasticity")
      ->type_name("FILE");
  solve->add_flag("--hierarchy", arguments.shows_hierarchy, "Print the levels of amg");
  solve->add_option("--shift", arguments.shift, "ilu0 and ic0 factor A + shift diag(A)");
  solve->add_option("--damp", arguments.damp,
                    "lsqr and lsmr add damp^2 |x|^2 to what they minimize");
  solve
      ->add_option("--null-space", arguments.null_space,
                   "constant, or a file with a vector in each column")
      ->type_name("FILE");
  solve
      ->add_option("--near-null-space", arguments.near_null_space,
                   "For amg, a file with a vector in each column that A maps nearly to zero")
      ->type_name("FILE")
      ->excludes("--coordinates");
  solve->add_flag("--single", arguments.is_single, "Work in single precision");
  solve->add_option("--set", arguments.settings, "Any option of the library, such as sweeps=2")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  solve->add_option("--plot", arguments.plot, "Draw the residual's history in this .svg file")
      ->type_name("FILE");
  solve
      ->add_option(
          "--direct-memory", arguments.direct_memory,
          "The most for LU factors, such as 8GB (default: 2GB, or all with --method direct)")
      ->transform(CLI::AsSizeValue(false))
      ->type_name("SIZE");
  solve->footer("Example: cusk solve gallery:poisson7:64 --out x.mtx");
  return solve;
}

CLI::App* add_eigs(CLI::App& app, cli::EigsArguments& arguments) {
  CLI::App* eigs = app.add_subcommand("eigs", "Find a few eigenvalues of A");
  eigs->add_option("A", arguments.matrix, operand_help)->required();
  eigs->add_option("-k", arguments.k, "How many (default: 6)")->type_name("INT");
  eigs->add_option("--which", arguments.which,
                   "The end, by the real part (default: largest); with --sigma, the smallest above "
                   "it or the largest below")
      ->check(CLI::IsMember({"smallest", "largest"}));
  eigs->add_option("--sigma", arguments.sigma, "Find those nearest to this value");
  eigs->add_option("--mass", arguments.mass, "The positive definite M of A x = lambda M x")
      ->type_name("FILE");
  eigs->add_option("--tol", arguments.tol, "Stop at |A x - lambda M x| <= tol |lambda M x|")
      ->capture_default_str();
  eigs->add_option("--maxiter", arguments.maxiter, "The most restarts (default: 10000)")
      ->type_name("INT");
  eigs->add_option("--out", arguments.out, "Write the vectors here, one in each column")
      ->type_name("FILE");
  eigs->footer("Example: cusk eigs gallery:poisson5:200 -k 4 --which smallest --out modes.npy");
  return eigs;
}

CLI::App* add_info(CLI::App& app, cli::InfoArguments& arguments) {
  CLI::App* info = app.add_subcommand("info", "List a file, or describe an array or a matrix");
  info->add_option("FILE", arguments.operand, operand_help)->required();
  info->add_option("--spy", arguments.spy, "Draw the matrix's pattern in this .svg file")
      ->type_name("FILE");
  info->footer("Example: cusk info state.h5:A --spy A.svg");
  return info;
}

CLI::App* add_convert(CLI::App& app, cli::ConvertArguments& arguments) {
  CLI::App* convert =
      app.add_subcommand("convert", "Write a file or a part of it in another format");
  convert->add_option("IN", arguments.in, operand_help)->required();
  convert
      ->add_option("OUT", arguments.out,
                   "A .h5, .npz, .npy, .mtx, .txt, .csv or .tsv file, or FILE:NAME to add to one")
      ->required();
  convert->add_flag("--compress", arguments.compresses,
                    "Compress .h5 and .npz; for text, end the name in .gz or .bz2");
  convert->footer("Example: cusk convert matrix.mtx.gz state.h5:A");
  return convert;
}

int run(int argc, char** argv) {
  CLI::App app("Sparse systems and eigenvalues on the GPU, or on the CPU where there is none.",
               "cusk");
  app.set_version_flag("--version", "cusk " CUSK_VERSION);
  app.footer("Exit status: 0 done, 1 not converged, 2 bad input or usage.");
  app.require_subcommand(0, 1);

  cli::SolveArguments solve_arguments;
  cli::EigsArguments eigs_arguments;
  cli::InfoArguments info_arguments;
  cli::ConvertArguments convert_arguments;
  CLI::App* solve = add_solve(app, solve_arguments);
  CLI::App* eigs = add_eigs(app, eigs_arguments);
  CLI::App* info = add_info(app, info_arguments);
  CLI::App* convert = add_convert(app, convert_arguments);
  CLI::App* devices = app.add_subcommand("devices", "List the devices, or say why there is no GPU");
  std::optional<std::string> device;
  bool json = false;
  for (CLI::App* command : {&app, solve, eigs, info, convert, devices}) {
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
  if (app.get_subcommands().empty()) {
    throw CLI::RequiredError("A command (solve, eigs, info, convert or devices)");
  }

  const cusk::DeviceScope on(device ? cusk::Device::parse(*device) : cusk::Device::current());
  const int status = solve->parsed()     ? cli::solve(solve_arguments, json)
                     : eigs->parsed()    ? cli::eigs(eigs_arguments, json)
                     : info->parsed()    ? cli::info(info_arguments, json)
                     : convert->parsed() ? cli::convert(convert_arguments, json)
                                         : cli::list_devices(json);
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
