#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cusk/linalg.hpp>

#include "commands.hpp"
#include "operand.hpp"
#include "output.hpp"
#include "plot.hpp"
#include "results.hpp"

namespace cli {
namespace {

using namespace cusk;

struct Outcome {
  linalg::Report report;
  std::int64_t rows;
  std::int64_t nnz;
  linalg::Hierarchy hierarchy;
};

struct Operands {
  Operand matrix;
  std::optional<Operand> rhs, guess, null_space, near_null_space, coordinates;

  bool is_complex() const {
    return matrix.is_complex() || (rhs && rhs->is_complex()) || (guess && guess->is_complex()) ||
           (null_space && null_space->is_complex());
  }
};

void require_usable_outputs(const Operands& operands, const SolveArguments& arguments) {
  std::vector inputs{operands.matrix.location()};
  for (const auto* operand : {&operands.rhs, &operands.guess, &operands.null_space,
                              &operands.near_null_space, &operands.coordinates}) {
    if (*operand) inputs.push_back((*operand)->location());
  }
  if (arguments.plot) require_drawable(*arguments.plot, inputs);
  if (arguments.out) require_result_savable(*arguments.out, inputs, operands.is_complex());
}

// A matrix that is not square gets least squares, unless another method is named.
void suit_method_to(const Operand& matrix, linalg::SolverOptions& options) {
  const Shape& shape = matrix.shape();
  const bool is_rectangular = shape.size() == 2 && shape[0] != shape[1];
  if (is_rectangular && options.method == linalg::Method::automatic) {
    options.method = linalg::Method::lsmr;
  }
  const bool takes_any =
      options.method == linalg::Method::lsqr || options.method == linalg::Method::lsmr;
  if (shape.size() != 2 || (is_rectangular && !takes_any)) {
    throw ShapeError(
        fmt::format("{} has shape {}, but must be a {}", matrix.text(), to_string(shape),
                    is_rectangular ? "square matrix for " + to_string(options.method) : "matrix"));
  }
}

void take_coordinates(const Operand& coordinates, std::int64_t rows,
                      linalg::SolverOptions& options) {
  auto& block_size = options.precond_options.block_size;
  const std::string& file = coordinates.text();
  const Shape& shape = coordinates.shape();
  if (coordinates.is_complex() || shape.size() != 2 || (shape[1] != 2 && shape[1] != 3) ||
      rows % shape[1] != 0 || rows / shape[1] != shape[0]) {
    throw ShapeError(fmt::format(
        "{} has shape {}, but the coordinates need 2 or 3 real columns, and one value for each of "
        "A's {} rows",
        file, to_string(shape), rows));
  }
  if (block_size.value_or(shape[1]) != shape[1]) {
    throw ValueError(fmt::format("--block-size is {}, but {} has {} coordinates for each node",
                                 block_size.value_or(0), file, shape[1]));
  }
  block_size = shape[1];
  options.near_null_space = linalg::rigid_body_modes(
      coordinates.vectors<double>("the coordinates", shape[0]).reshape(shape));
}

template <class T, class Given>
auto rounded(const Given& given) {
  if constexpr (std::is_same_v<T, typename Given::value_type>) {
    return given;
  } else if constexpr (ArrayLike<Given>) {
    return Array<T>(astype<T>(given));
  } else {
    return given.template astype<T>();
  }
}

template <class T, class Index>
Outcome solve_as(const Operands& operands, linalg::SolverOptions options,
                 const SolveArguments& arguments, ProgressLine& progress) {
  const auto& [matrix, rhs, guess, null_space, near_null_space, coordinates] = operands;
  suit_method_to(matrix, options);
  constexpr std::size_t least_vectors = 7;
  matrix.require_room_for(least_vectors, sizeof(T));
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  progress.show("reading vectors");
  // A file's doubles are rounded only here, since a reader refuses to change a value.
  using Wide = std::conditional_t<detail::is_complex<T>, std::complex<double>, double>;
  const auto read = [](const Operand& file, std::string_view name, std::int64_t length) {
    return rounded<T>(file.vectors<Wide>(name, length));
  };
  const Array<T> b = rhs ? read(*rhs, "b", rows) : ones<T>(rows);
  const Array<T> x = guess ? read(*guess, "the guess", columns)
                           : zeros<T>(b.ndim() == 2 ? Shape(columns, b.shape(1)) : Shape(columns));
  if (null_space) options.null_space = read(*null_space, "the null space", columns);
  if (near_null_space) {
    options.near_null_space = near_null_space->vectors<double>("the near null space", columns);
  }
  if (coordinates) take_coordinates(*coordinates, rows, options);
  progress.show("reading A");
  const auto a = rounded<T>(matrix.matrix<Wide, Index>());
  progress.show("setting up");
  linalg::Solver<T> solver(a, options);
  const linalg::Report report = solver.solve(b, x);
  if (arguments.out) {
    progress.show("writing x");
    save_result(Location::of_output(*arguments.out), {{"x", x}}, to_string(report));
  }
  const double rtol = options.rtol.value_or(arguments.is_single ? 1e-5 : 1e-8);
  if (arguments.plot) write_file(*arguments.plot, plot_history(report, rtol));
  return {report, rows, a.nnz(), solver.hierarchy()};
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
  using Given = std::optional<Operand>;
  const Operands operands{
      Operand(arguments.matrix),
      Given(arguments.rhs),
      Given(arguments.guess),
      Given(arguments.null_space == "constant" ? std::nullopt : arguments.null_space),
      Given(arguments.near_null_space),
      Given(arguments.coordinates)};
  require_usable_outputs(operands, arguments);
  return with_types(operands.is_complex(), operands.matrix, [&]<class T, class Index>() {
    using Narrow = std::conditional_t<detail::is_complex<T>, std::complex<float>, float>;
    const auto solve = arguments.is_single ? solve_as<Narrow, Index> : solve_as<T, Index>;
    return solve(operands, options, arguments, progress);
  });
}

nlohmann::ordered_json or_null(std::optional<double> value) {
  return value ? nlohmann::ordered_json(*value) : nullptr;
}

nlohmann::ordered_json attempts_of(const linalg::Report& report) {
  auto attempts = nlohmann::ordered_json::array();
  for (const linalg::Attempt& attempt : report.attempts) {
    attempts.push_back({{"method", to_string(attempt.method)},
                        {"preconditioner", to_string(attempt.precond)},
                        {"status", to_string(attempt.status)},
                        {"iterations", attempt.iterations},
                        {"relative_residual", or_null(attempt.relative_residual)},
                        {"reason", attempt.reason}});
  }
  return attempts;
}

nlohmann::ordered_json levels_of(const linalg::Hierarchy& hierarchy) {
  auto levels = nlohmann::ordered_json::array();
  for (const auto& level : hierarchy.levels) {
    levels.push_back(
        {{"rows", level.rows}, {"entries", level.entries}, {"setup_ms", level.setup_ms()}});
  }
  return levels;
}

}  // namespace

ExitStatus solve(const SolveArguments& arguments, bool json) {
  const auto [report, rows, nnz, hierarchy] = load_and_solve(arguments);
  const std::string device = to_string(Device::current());
  if (json) {
    print_json(
        {{"status", to_string(report.status)},
         {"iterations", report.iterations},
         {"relative_residual", report.relative_residual},
         {"method", to_string(report.method)},
         {"preconditioner", to_string(report.precond)},
         {"device", device},
         {"setup_ms", report.setup_ms},
         {"solve_ms", report.solve_ms},
         {"rows", rows},
         {"nnz", nnz},
         {"reason", report.reason},
         {"condition_estimate", or_null(report.condition_estimate)},
         {"normal_residual", or_null(report.normal_residual)},
         {"choice", report.choice},
         {"adjustments", report.adjustments},
         {"attempts", attempts_of(report)},
         {"factored_on",
          report.factored_on ? nlohmann::ordered_json(to_string(*report.factored_on)) : nullptr},
         {"levels", levels_of(hierarchy)}});
  } else {
    fmt::print(
        "matrix             {} rows, {} entries\n"
        "solver             {}, preconditioner {}, on {}\n"
        "status             {}\n"
        "iterations         {}\n"
        "relative residual  {:.3g}\n"
        "time               {:.3f} ms set-up, {:.3f} ms solve\n",
        rows, nnz, to_string(report.method), to_string(report.precond), device,
        to_string(report.status), report.iterations, report.relative_residual, report.setup_ms,
        report.solve_ms);
    if (report.normal_residual) fmt::print("normal residual    {:.3g}\n", *report.normal_residual);
    if (report.condition_estimate) {
      fmt::print("condition number   at least {:.3g}, with the preconditioner\n",
                 *report.condition_estimate);
    }
    if (!report.choice.empty()) fmt::print("chosen because     {}\n", report.choice);
    if (report.factored_on) fmt::print("factored on        {}\n", to_string(*report.factored_on));
    for (const linalg::Attempt& attempt : report.attempts) {
      fmt::print("also tried         {}\n", to_string(attempt));
    }
    for (const std::string& note : report.adjustments) fmt::print("note               {}\n", note);
    if (arguments.shows_hierarchy) fmt::print("\n{}", to_string(hierarchy));
  }
  return verdict(report.converged(), report.reason);
}

}  // namespace cli
