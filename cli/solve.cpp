#include <cmath>
#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <strings.h>
#include <unistd.h>

#include <cusk/linalg.hpp>

#include "commands.hpp"
#include "operand.hpp"
#include "output.hpp"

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
void require_usable_output(const SolveArguments& arguments) {
  const fs::path out = *arguments.out;
  const auto refuse = [&](std::string_view cause) {
    throw io::FileError(fmt::format("cannot write {}: {}", out.string(), cause));
  };
  if (strcasecmp(out.extension().c_str(), ".mtx") != 0) {
    refuse("x is written as Matrix Market, so the name must end in .mtx");
  }
  const fs::path folder = fs::absolute(out).parent_path();
  if (!fs::is_directory(folder)) refuse("its folder does not exist");
  if (fs::is_directory(out)) refuse("it is a folder");
  if (access(folder.c_str(), W_OK) != 0 || (fs::exists(out) && access(out.c_str(), W_OK) != 0)) {
    refuse("permission denied");
  }
  std::error_code no_such_file;
  if (fs::equivalent(out, arguments.matrix, no_such_file) ||
      fs::equivalent(out, arguments.rhs.value_or(""), no_such_file)) {
    refuse("it is an input of this solve");
  }
}

// From the header alone: a few bytes can declare more rows than any machine holds.
void require_solvable_shape(const std::string& name, const Shape& shape, std::size_t scalar_bytes) {
  if (shape.size() != 2 || shape[0] != shape[1]) {
    throw ShapeError(
        fmt::format("{} has shape {}, but the matrix must be square", name, to_string(shape)));
  }
  constexpr std::size_t vectors = 7;
  const Device device = Device::current();
  const std::size_t memory = devices().at(device.index() + 1).memory_bytes;
  if (static_cast<std::size_t>(shape[0]) > memory / (vectors * scalar_bytes)) {
    throw OutOfMemoryError(
        fmt::format("{} has {} rows, and {} has too little memory for {} vectors of that length",
                    name, shape[0], to_string(device), vectors));
  }
}

template <class T, class Index>
Outcome solve_as(const Operand& matrix, const std::optional<Operand>& rhs,
                 const linalg::SolverOptions& options, const SolveArguments& arguments,
                 const ProgressLine& progress) {
  require_solvable_shape(arguments.matrix, matrix.shape(), sizeof(T));
  const std::int64_t rows = matrix.shape()[0];
  if (rhs) rhs->require_vector(rows);
  const auto a = matrix.matrix<T, Index>();
  const Array<T> b = rhs ? rhs->vector<T>() : ones<T>(rows);
  const Array<T> x = zeros<T>(rows);
  progress.show("setting up");
  const linalg::Report report = linalg::Solver<T>(a, options).solve(b, x);
  if (arguments.out) {
    progress.show("writing x");
    io::mmwrite(*arguments.out, x, {.comment = " " + to_string(report)});
  }
  return {report, rows, a.nnz()};
}

std::optional<std::int64_t> whole_maxiter(std::optional<double> given) {
  if (!given) return std::nullopt;
  if (*given != std::trunc(*given) || std::abs(*given) > 1e18) {
    throw ValueError(fmt::format("--maxiter must be a whole number up to 1e18, not {}", *given));
  }
  return static_cast<std::int64_t>(*given);
}

Outcome load_and_solve(const SolveArguments& arguments) {
  const ProgressLine progress;
  linalg::SolverOptions options{.method = linalg::parse_method(arguments.method),
                                .precond = linalg::parse_precond(arguments.precond),
                                .rtol = arguments.rtol,
                                .maxiter = whole_maxiter(arguments.maxiter)};
  if (progress.visible()) {
    options.callback = [&progress](const linalg::Progress& now) {
      progress.show(fmt::format("iteration {}, relative residual about {:.2e}", now.iterations,
                                now.estimated_relative_residual));
      return true;
    };
  }
  if (arguments.out) require_usable_output(arguments);

  progress.show("reading A");
  const Operand matrix(arguments.matrix);
  const std::optional<Operand> rhs(arguments.rhs);
  using Complex = std::complex<double>;
  const bool is_complex = matrix.is_complex() || (rhs && rhs->is_complex());
  const auto narrow = is_complex ? solve_as<Complex, std::int32_t> : solve_as<double, std::int32_t>;
  const auto wide = is_complex ? solve_as<Complex, std::int64_t> : solve_as<double, std::int64_t>;
  return (matrix.needs_wide_indices() ? wide : narrow)(matrix, rhs, options, arguments, progress);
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
                {"reason", report.reason}});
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
  }
  if (report.converged()) return done;
  std::fflush(stdout);
  print_problem("not converged: " + report.reason);
  return not_converged;
}

}  // namespace cli
