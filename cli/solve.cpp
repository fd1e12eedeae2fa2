#include <fmt/core.h>

#include <cusk/linalg.hpp>

#include "output.hpp"
#include "results.hpp"
#include "solve_input.hpp"
#include "solve_output.hpp"

namespace cli {
namespace {

using namespace cusk;

template <class T, class Index>
Outcome solve_as(const Operands& operands, linalg::SolverOptions options,
                 const SolveArguments& arguments, ProgressLine& progress) {
  const auto& [matrix, rhs, guess, null_space, near_null_space, coordinates, hints] = operands;
  suit_method_to(matrix, options);
  constexpr std::size_t least_vectors = 7;
  matrix.require_room_for(least_vectors, sizeof(T));
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  if (rhs) rhs->require_vectors("b", rows);
  // First, since vectors of the length that a damaged header declares could fill the memory.
  progress.show("reading A");
  const auto a = rounded<T>(matrix.matrix<Wide<T>, Index>());
  progress.show("reading vectors");
  const auto read = [](const Operand& file, std::string_view name, std::int64_t length) {
    return rounded<T>(file.vectors<Wide<T>>(name, length));
  };
  const Array<T> b = rhs ? read(*rhs, "b", rows) : ones<T>(rows);
  const Array<T> x = guess ? read(*guess, "the guess", columns)
                           : zeros<T>(b.ndim() == 2 ? Shape(columns, b.shape(1)) : Shape(columns));
  if (null_space) options.null_space = read(*null_space, "the null space", columns);
  if (near_null_space) {
    options.near_null_space = near_null_space->vectors<double>("the near null space", columns);
  }
  options.hints = load_hints(hints, columns);
  if (coordinates) {
    const std::int64_t each = unknowns_at_node(*coordinates, rows, options);
    // Multigrid finds the numbering by itself, and a block size would rule out that by component.
    if (options.precond != linalg::Precond::automatic && options.precond != linalg::Precond::amg) {
      options.precond_options.block_size = each;
    }
    const Shape& shape = coordinates->shape();
    options.hints.insert_or_assign(
        "coordinates", coordinates->vectors<double>("the coordinates", shape[0]).reshape(shape));
  }
  progress.show("setting up");
  linalg::Solver<T> solver(a, options);
  const linalg::Report report = solver.solve(b, x);
  if (arguments.out) {
    progress.show("writing x");
    save_result(Location::of_output(*arguments.out), {{"x", x}}, to_string(report),
                is_worthless(report));
  }
  draw_history(report, options, arguments);
  return {report, rows, a.nnz(), solver.hierarchy()};
}

Outcome load_and_solve(const SolveArguments& arguments) {
  ProgressLine progress;
  linalg::SolverOptions options = options_of(arguments);
  if (progress.visible()) {
    options.callback = [&progress](const linalg::Progress& now) {
      progress.show(fmt::format("iteration {}, relative residual about {:.2e}", now.iterations,
                                now.estimated_relative_residual));
      return true;
    };
  }
  const Operands operands(Operand(arguments.matrix, arguments.reading), arguments);
  require_usable_outputs(operands, arguments);
  return with_types(operands.is_complex(), operands.matrix, [&]<class T, class Index>() {
    const auto solve = arguments.is_single ? solve_as<Narrow<T>, Index> : solve_as<T, Index>;
    return solve(operands, options, arguments, progress);
  });
}

}  // namespace

ExitStatus solve(const SolveArguments& arguments, bool json) {
  const Outcome outcome = load_and_solve(arguments);
  print_outcome(outcome, arguments, json);
  return verdict(outcome.report.converged(), outcome.report.reason);
}

}  // namespace cli
