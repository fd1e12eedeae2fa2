#include "solve_input.hpp"

#include <fmt/core.h>

#include "results.hpp"

namespace cli {

using namespace cusk;

Operands::Operands(Operand a, const SolveArguments& arguments) : matrix(std::move(a)) {
  const ReadArguments reading = arguments.reading.for_vectors();
  rhs = Operand::if_given(arguments.rhs, reading);
  guess = Operand::if_given(arguments.guess, reading);
  if (arguments.null_space != "constant") {
    null_space = Operand::if_given(arguments.null_space, reading);
  }
  near_null_space = Operand::if_given(arguments.near_null_space, reading);
  coordinates = Operand::if_given(arguments.coordinates, reading);
  hints = hint_files(arguments.hints, arguments.reading);
}

linalg::SolverOptions options_of(const SolveArguments& arguments) {
  linalg::SolverOptions options;
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw ValueError(fmt::format("--set takes NAME=VALUE, not '{}'", setting));
    }
    linalg::set_option(options, setting.substr(0, equals), setting.substr(equals + 1));
  }
  // Flags come second, so that they can be added to a dump's replay.
  const auto take = [](auto& field, const auto& flag) {
    if (flag) field = *flag;  // NOLINT(bugprone-optional-value-conversion): some fields are plain
  };
  if (arguments.method) options.method = linalg::parse_method(*arguments.method);
  if (arguments.precond) options.precond = linalg::parse_precond(*arguments.precond);
  take(options.rtol, arguments.rtol);
  take(options.atol, arguments.atol);
  take(options.maxiter, whole("--maxiter", arguments.maxiter));
  take(options.restart, whole("--restart", arguments.restart));
  take(options.damp, arguments.damp);
  take(options.precond_options.block_size, whole("--block-size", arguments.block_size));
  take(options.precond_options.shift, arguments.shift);
  take(options.direct_memory_limit, arguments.direct_memory);
  if (arguments.null_space == "constant") options.null_space = linalg::NullSpace::constant();
  return options;
}

void require_usable_outputs(const Operands& operands, const SolveArguments& arguments) {
  std::vector inputs{operands.matrix.location()};
  for (const auto* operand : {&operands.rhs, &operands.guess, &operands.null_space,
                              &operands.near_null_space, &operands.coordinates}) {
    if (*operand) inputs.push_back((*operand)->location());
  }
  for (const auto& hint : operands.hints) inputs.push_back(hint.second.location());
  if (arguments.plot) require_drawable(*arguments.plot, inputs);
  if (arguments.out) require_result_savable(*arguments.out, inputs, operands.is_complex());
}

void suit_method_to(const Operand& matrix, linalg::SolverOptions& options) {
  const Shape& shape = matrix.shape();
  const bool is_rectangular = shape.size() == 2 && shape[0] != shape[1];
  if (is_rectangular && options.method == linalg::Method::automatic) {
    options.method = linalg::Method::least_squares;
  }
  const bool takes_any = options.method == linalg::Method::lsqr ||
                         options.method == linalg::Method::lsmr ||
                         options.method == linalg::Method::least_squares;
  if (shape.size() != 2 || (is_rectangular && !takes_any)) {
    throw ShapeError(
        fmt::format("{} has shape {}, but must be a {}", matrix.text(), to_string(shape),
                    is_rectangular ? "square matrix for " + to_string(options.method) : "matrix"));
  }
}

std::int64_t unknowns_at_node(const Operand& coordinates, std::int64_t rows,
                              const linalg::SolverOptions& options) {
  const auto& block_size = options.precond_options.block_size;
  const std::string& file = coordinates.text();
  const Shape& shape = coordinates.shape();
  const bool has_points =
      !coordinates.is_complex() && shape.size() == 2 && (shape[1] == 2 || shape[1] == 3);
  const bool is_shell = has_points && shape[1] == 3 && rows % 6 == 0 && rows / 6 == shape[0];
  const std::int64_t each = is_shell ? 6 : has_points ? shape[1] : 0;
  if (!has_points || rows % each != 0 || rows / each != shape[0]) {
    throw ShapeError(fmt::format(
        "{} has shape {}, but the coordinates need 2 or 3 real columns, and one value for each of "
        "A's {} rows",
        file, to_string(shape), rows));
  }
  if (block_size.value_or(each) != each) {
    throw ValueError(fmt::format("--block-size is {}, but {} has {} coordinates for each node",
                                 block_size.value_or(0), file, shape[1]));
  }
  return each;
}

}  // namespace cli
