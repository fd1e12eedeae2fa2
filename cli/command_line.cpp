#include "command_line.hpp"

#include <algorithm>
#include <new>

#include <fmt/core.h>

#include <cusk/internal/option_settings.hpp>

#include "output.hpp"

namespace cli {

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments) {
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
  solve->add_option("--method", arguments.method, cusk::detail::method_names())
      ->type_name("NAME")
      ->default_str("auto");
  solve->add_option("--precond", arguments.precond, cusk::detail::preconditioner_names())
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
      ->add_option(
          "--coordinates", arguments.coordinates,
          "A file with each node's 2 or 3 coordinates in a row, for amg on a solid or a shell")
      ->type_name("FILE");
  solve->add_flag("--hierarchy", arguments.shows_hierarchy, "Print the levels of amg");
  solve->add_option("--shift", arguments.shift, "ilu0 and ic0 factor A + shift diag(A)");
  solve->add_option("--damp", arguments.damp,
                    "Least squares adds damp^2 |x|^2 to what it minimizes");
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
  solve
      ->add_option("--set", arguments.settings,
                   "Any option of the library, such as sweeps=2 or field.0.precond=amg")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add_hints(*solve, arguments.hints);
  solve->add_option("--plot", arguments.plot, "Draw the residual's history in this .svg file")
      ->type_name("FILE");
  solve
      ->add_option(
          "--direct-memory", arguments.direct_memory,
          "The most for LU factors, such as 8GB (default: 2GB, or all with --method direct)")
      ->transform(CLI::AsSizeValue(false))
      ->type_name("SIZE");
  add_reading(*solve, arguments.reading);
  solve->footer("Example: cusk solve gallery:poisson7:64 --out x.mtx");
  return solve;
}

void add_hints(CLI::App& command, std::vector<std::string>& hints) {
  command.add_option("--hint", hints, "A fact about the system: " + cusk::detail::hint_names())
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
}

void add_reading(CLI::App& command, ReadArguments& arguments) {
  constexpr const char* group = "Reading files";
  const auto add_for_files = [&](const char* flag, std::vector<std::string>& files,
                                 std::string_view help) {
    command.add_flag(flag, files, fmt::format("{}; as {}=FILE, in that one only", help, flag))
        ->check([](const std::string& file) {
          return file == ReadArguments::all_files ? "" : CLI::ExistingFile(file);
        })
        ->group(group);
  };
  add_for_files("--header", arguments.header, "Tables have a line of names");
  add_for_files("--no-header", arguments.no_header, "Tables have none");
  add_for_files("--decimal-comma", arguments.decimal_comma, "1,5 is one number in tables");
  add_for_files("--decimal-point", arguments.decimal_point, "1,5 is two");
  CLI::Option* triplets =
      command
          .add_flag("--triplets", arguments.triplets,
                    "A matrix in a table has a row, a column and a value on each line")
          ->group(group);
  command.add_flag("--dense", arguments.dense, "It has a row of the matrix on each line")
      ->excludes(triplets)
      ->group(group);
  command.add_option("--index-base", arguments.index_base, "The first row and column of triplets")
      ->check(CLI::IsMember({0, 1}))
      ->capture_default_str()
      ->needs(triplets)
      ->group(group);
  command
      .add_flag("--allow-outside", arguments.allow_outside,
                "Read what an HDF5 file names outside its own folder")
      ->group(group);
  command
      .add_flag("--allow-huge", arguments.allow_huge, "Read a small file that unpacks to gigabytes")
      ->group(group);
}

void add_common(CLI::App& command, CommonArguments& arguments) {
  command
      .add_option("--device", arguments.device,
                  "cpu, cuda or cuda:N (default: $CUSK_DEVICE, else a GPU, else the CPU)")
      ->type_name("NAME");
  // An unset shell variable would otherwise be read as zero, or as an option left out.
  for (CLI::Option* option : command.get_options()) {
    option->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
  }
  command.add_flag("--json", arguments.json, "Print one JSON object");
}

int reporting_errors(std::string_view program, std::span<char* const> arguments,
                     const std::function<int()>& run) {
  // Looked for by hand, because a usage error can come before the flag is parsed.
  const bool json = std::count(arguments.begin(), arguments.end(), std::string_view("--json")) > 0;
  try {
    return run();
  } catch (const CLI::ParseError& error) {
    print_error(fmt::format("{}; see {} --help", error.what(), program), json);
  } catch (const std::bad_alloc&) {
    print_error("out of host memory", json);
  } catch (const std::exception& error) {
    print_error(error.what(), json);
  }
  return bad_input;
}

}  // namespace cli
