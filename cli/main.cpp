#include <iostream>

#include <CLI/CLI.hpp>

#include <cusk/core/device.hpp>

#include "command_line.hpp"

namespace {

using cli::operand_help;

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
  cli::add_hints(*eigs, arguments.hints);
  add_reading(*eigs, arguments.reading);
  eigs->footer("Example: cusk eigs gallery:poisson5:200 -k 4 --which smallest --out modes.npy");
  return eigs;
}

CLI::App* add_info(CLI::App& app, cli::InfoArguments& arguments) {
  CLI::App* info = app.add_subcommand("info", "List a file, or describe an array or a matrix");
  info->add_option("FILE", arguments.operand, operand_help)->required();
  info->add_option("--spy", arguments.spy, "Draw the matrix's pattern in this .svg file")
      ->type_name("FILE");
  add_reading(*info, arguments.reading);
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
  add_reading(*convert, arguments.reading);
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
  CLI::App* solve = cli::add_solve(app, solve_arguments);
  CLI::App* eigs = add_eigs(app, eigs_arguments);
  CLI::App* info = add_info(app, info_arguments);
  CLI::App* convert = add_convert(app, convert_arguments);
  CLI::App* devices = app.add_subcommand("devices", "List the devices, or say why there is no GPU");
  cli::CommonArguments common;
  for (CLI::App* command : {&app, solve, eigs, info, convert, devices}) {
    add_common(*command, common);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  if (app.get_subcommands().empty()) {
    throw CLI::RequiredError("A command (solve, eigs, info, convert or devices)");
  }

  const auto& [device, json] = common;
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
  return cli::reporting_errors("cusk", {argv, argv + argc}, [&] { return run(argc, argv); });
}
