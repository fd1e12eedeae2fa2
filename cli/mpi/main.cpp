#include <iostream>

#include <cusk/distributed/ranks.hpp>

#include "command_line.hpp"
#include "mpi/solve.hpp"
#include "results.hpp"

namespace {

using cusk::Device;

// Plain "cuda" leaves the choice of a GPU open, as it does in $CUSK_DEVICE.
Device choose_device(const std::optional<std::string>& named) {
  const Device own = cusk::distributed::device_for(MPI_COMM_WORLD);
  return !named || (named == "cuda" && own.is_cuda()) ? own : Device::parse(*named);
}

int run(int argc, char** argv, bool is_first) {
  CLI::App app("Sparse systems across GPUs and nodes. Start it with mpirun.", "cusk-mpi");
  app.set_version_flag("--version", "cusk-mpi " CUSK_VERSION);
  app.footer("Exit status: 0 done, 1 not converged, 2 bad input or usage.");
  app.require_subcommand(1);
  cli::SolveArguments arguments;
  cli::CommonArguments common;
  CLI::App* solve = add_solve(app, arguments);
  solve->footer("Example: mpirun -n 4 cusk-mpi solve gallery:poisson7:128 --out x.h5");
  for (CLI::App* command : {&app, solve}) add_common(*command, common);

  int status = cli::done;
  cusk::distributed::together(MPI_COMM_WORLD, [&] {
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help) {
      status = app.exit(help);
      return;
    }
    const cusk::DeviceScope on(choose_device(common.device));
    const cli::Outcome outcome = cli::solve_across(MPI_COMM_WORLD, arguments);
    if (is_first) print_outcome(outcome, arguments, common.json);
    status = cli::verdict(outcome.report.converged(), outcome.report.reason);
  });
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // All ranks would say the same.
  if (rank != 0) {
    std::cout.setstate(std::ios::badbit);
    std::cerr.setstate(std::ios::badbit);
  }
  const int status = cli::reporting_errors("cusk-mpi", {argv, argv + argc},
                                           [&] { return run(argc, argv, rank == 0); });
  // mpirun ends all ranks once one has left with a failure.
  std::cout.flush();
  std::fflush(stdout);
  MPI_Finalize();
  return status;
}
