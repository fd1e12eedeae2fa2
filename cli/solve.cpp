#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <strings.h>
#include <unistd.h>

#include <cusk/linalg.hpp>

#include "commands.hpp"
#include "operand.hpp"
#include "output.hpp"
#include "plot.hpp"

namespace cli {
namespace {

using namespace cusk;
namespace fs = std::filesystem;

struct Outcome {
  linalg::Report report;
  std::int64_t rows;
  std::int64_t nnz;
};

// Before the solve, so that its result is not lost to a typing error.
void require_usable_output(const fs::path& out, const char* extension, std::string_view format,
                           const SolveArguments& arguments) {
  const auto refuse = [&](std::string_view cause) {
    throw io::FileError(fmt::format("cannot write {}: {}", out.string(), cause));
  };
  if (strcasecmp(out.extension().c_str(), extension) != 0) {
    refuse(fmt::format("it is written as {}, so the name must end in {}", format, extension));
  }
  const fs::path folder = fs::absolute(out).parent_path();
  if (!fs::is_directory(folder)) refuse("its folder does not exist");
  if (fs::is_directory(out)) refuse("it is a folder");
  if (access(folder.c_str(), W_OK) != 0 || (fs::exists(out) && access(out.c_str(), W_OK) != 0)) {
    refuse("permission denied");
  }
  std::error_code no_such_file;
  if (fs::equivalent(out, arguments.matrix, no_such_file) ||
      fs::equivalent(out, arguments.rhs.value_or(""), no_such_file) ||
      fs::equivalent(out, arguments.null_space.value_or(""), no_such_file)) {
    refuse("it is an input of this solve");
  }
}

// From the header alone: a few bytes can declare more rows than any machine holds.
void require_solvable_shape(const std::string& name, const Shape& shape, linalg::Method method,
                            std::size_t scalar_bytes) {
  const bool takes_any = method == linalg::Method::lsqr || method == linalg::Method::lsmr;
  if (shape.size() != 2 || (shape[0] != shape[1] && !takes_any)) {
    throw ShapeError(
        fmt::format("{} has shape {}, but the matrix must be square, or --method lsqr or lsmr",
                    name, to_string(shape)));
  }
  constexpr std::size_t vectors = 7;
  const Device device = Device::current();
  const std::size_t memory = devices().at(device.index() + 1).memory_bytes;
  if (static_cast<std::size_t>(std::max(shape[0], shape[1])) > memory / (vectors * scalar_bytes)) {
    throw OutOfMemoryError(
        fmt::format("{} has shape {}, and {} has too little memory for {} vectors of that length",
                    name, to_string(shape), to_string(device), vectors));
  }
}

struct Operands {
  Operand matrix;
  std::optional<Operand> rhs, null_space;
};

template <class T, class Index>
Outcome solve_as(const Operands& operands, linalg::SolverOptions options,
                 const SolveArguments& arguments, const ProgressLine& progress) {
  const auto& [matrix, rhs, null_space] = operands;
  require_solvable_shape(arguments.matrix, matrix.shape(), options.method, sizeof(T));
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  const Array<T> b = rhs ? rhs->vectors<T>("b", rows) : ones<T>(rows);
  if (null_space) options.null_space = null_space->vectors<T>("the null space", columns);
  const auto a = matrix.matrix<T, Index>();
  const Array<T> x = zeros<T>(b.ndim() == 2 ? Shape(columns, b.shape(1)) : Shape(columns));
  progress.show("setting up");
  const linalg::Report report = linalg::Solver<T>(a, options).solve(b, x);
  if (arguments.out) {
    progress.show("writing x");
    io::mmwrite(*arguments.out, x, {.comment = " " + to_string(report)});
  }
  if (arguments.plot &&
      !(std::ofstream(*arguments.plot) << plot_history(report, arguments.rtol) << std::flush)) {
    throw io::FileError(fmt::format("cannot write {}: {}", *arguments.plot, std::strerror(errno)));
  }
  return {report, rows, a.nnz()};
}

std::optional<std::int64_t> whole(std::string_view flag, std::optional<double> given) {
  if (!given) return std::nullopt;
  if (*given != std::trunc(*given) || std::abs(*given) > 1e18) {
    throw ValueError(fmt::format("{} must be a whole number up to 1e18, not {}", flag, *given));
  }
  return static_cast<std::int64_t>(*given);
}

linalg::SolverOptions options_of(const SolveArguments& arguments) {
  linalg::SolverOptions options{
      .method = linalg::parse_method(arguments.method),
      .precond = linalg::parse_precond(arguments.precond),
      .rtol = arguments.rtol,
      .atol = arguments.atol,
      .maxiter = whole("--maxiter", arguments.maxiter),
      .damp = arguments.damp,
      .precond_options = {.block_size = whole("--block-size", arguments.block_size),
                          .shift = arguments.shift}};
  options.restart = whole("--restart", arguments.restart).value_or(options.restart);
  if (arguments.null_space == "constant") options.null_space = linalg::NullSpace::constant();
  return options;
}

Outcome load_and_solve(const SolveArguments& arguments) {
  const ProgressLine progress;
  linalg::SolverOptions options = options_of(arguments);
  if (progress.visible()) {
    options.callback = [&progress](const linalg::Progress& now) {
      progress.show(fmt::format("iteration {}, relative residual about {:.2e}", now.iterations,
                                now.estimated_relative_residual));
      return true;
    };
  }
  if (arguments.out) require_usable_output(*arguments.out, ".mtx", "Matrix Market", arguments);
  if (arguments.plot) require_usable_output(*arguments.plot, ".svg", "SVG", arguments);

  progress.show("reading A");
  Operands operands{Operand(arguments.matrix), std::optional<Operand>(arguments.rhs), {}};
  if (arguments.null_space && options.null_space.empty()) {
    operands.null_space.emplace(*arguments.null_space);
  }
  using Complex = std::complex<double>;
  const bool is_complex = operands.matrix.is_complex() ||
                          (operands.rhs && operands.rhs->is_complex()) ||
                          (operands.null_space && operands.null_space->is_complex());
  const auto narrow = is_complex ? solve_as<Complex, std::int32_t> : solve_as<double, std::int32_t>;
  const auto wide = is_complex ? solve_as<Complex, std::int64_t> : solve_as<double, std::int64_t>;
  return (operands.matrix.needs_wide_indices() ? wide : narrow)(operands, options, arguments,
                                                                progress);
}

nlohmann::ordered_json or_null(std::optional<double> value) {
  return value ? nlohmann::ordered_json(*value) : nullptr;
}

}  // namespace

ExitStatus solve(const SolveArguments& arguments, bool json) {
  const auto [report, rows, nnz] = load_and_solve(arguments);
  const std::string device = to_string(Device::current());
  if (json) {
    print_json({{"status", to_string(report.status)},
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
                {"normal_residual", or_null(report.normal_residual)}});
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
  }
  if (report.converged()) return done;
  std::fflush(stdout);
  print_problem("not converged: " + report.reason);
  return not_converged;
}

}  // namespace cli
