#include "solver.hpp"

#include <limits>

#include <cusk/internal/option_settings.hpp>
#include <cusk/linalg/named_options.hpp>

namespace cusk::detail::c {
namespace {

// A solve can override a limit, but cannot take one back.
bool share_a_setup(linalg::SolverOptions old, const linalg::SolverOptions& next) {
  if (next.rtol) old.rtol = next.rtol;
  old.atol = next.atol;
  // Whether there is a limit decides between methods.
  if (old.maxiter && next.maxiter) old.maxiter = next.maxiter;
  return settings_of(old) == settings_of(next) && old.null_space.empty() == next.null_space.empty();
}

void require_dtype(const Matrix& given, std::string_view role, DType of_solver) {
  if (given.dtype() != of_solver) {
    throw ValueError(fmt::format("the {} is {}, but the solver is for {}", role,
                                 name_of(given.dtype()), name_of(of_solver)));
  }
}

}  // namespace

void Solver::set_matrix(std::shared_ptr<const Matrix> matrix) {
  require_dtype(*matrix, "matrix", matrix_->dtype());
  matrix_ = std::move(matrix);
  version_.reset();
}

void Solver::set_option(std::string_view name, std::string_view value) {
  linalg::SolverOptions next = options_;
  linalg::set_option(next, name, value);
  if (!share_a_setup(options_, next)) forget_setup();
  options_ = std::move(next);
}

linalg::NullSpace Solver::space_of(const Lent& vectors, int count) const {
  if (count < 0) throw ValueError(fmt::format("count is {}", count));
  const std::int64_t length = matrix_->shape()[1];
  vectors.require_size(checked_size({count, length}, vectors.array.dtype),
                       fmt::format("{} vectors of length {}", count, length));
  if (count == 0) return {};
  require_scalars(vectors.array.dtype, vectors.name);
  const UntypedArray rows = reshape(copy(vectors.array, matrix_->device()), {count, length});
  return with_scalar_type(rows.dtype, [&]<class T>(T /*type*/) {
    return linalg::NullSpace(Array<T>(transpose(rows)));
  });
}

void Solver::set_null_space(const Lent& vectors, int count) {
  options_.null_space = space_of(vectors, count);
  forget_setup();
}

void Solver::set_near_null_space(const Lent& vectors, int count) {
  options_.near_null_space = space_of(vectors, count);
  forget_setup();
}

void Solver::set_coordinates(const Lent& coordinates, int dimensions) {
  if (dimensions != 2 && dimensions != 3) {
    throw ValueError(fmt::format("dimensions must be 2 or 3, not {}", dimensions));
  }
  if (coordinates.array.dtype.kind != DType::Kind::real) {
    throw ValueError("coordinates must be real, not " + name_of(coordinates.array.dtype));
  }
  const std::int64_t rows = matrix_->shape()[0];
  if (rows % dimensions != 0) {
    throw ShapeError(
        fmt::format("the matrix's {} rows make no whole nodes of {} unknowns", rows, dimensions));
  }
  coordinates.require_size(rows, "one for each row");
  options_.near_null_space =
      rigid_body_modes(reshape(coordinates.on(matrix_->device()), {rows / dimensions, dimensions}),
                       matrix_->space());
  options_.precond_options.block_size = dimensions;
  forget_setup();
}

void Solver::set_hint(const std::string& name, const Lent& values, int columns, int base) {
  const HintForm form = form_of_hint(name);
  if (form == HintForm::matrix) {
    throw ValueError(
        fmt::format("the hint {} is a matrix, so give it with cusk_solver_set_matrix_hint", name));
  }
  require_base(base);
  const std::int64_t size = values.array.size();
  if (columns < 0 || (columns > 0 && size % columns != 0)) {
    throw ShapeError(fmt::format("the hint {} has {} values, which make no rows of {} columns",
                                 name, size, columns));
  }
  if (columns == 0) {
    options_.hints.erase(name);
    return forget_setup();
  }
  const UntypedArray kept = copy(values.array, matrix_->device());
  if (form == HintForm::labels) values.require_indices();
  if (name == "nodes") csr::copy_indices(kept, kept, {}, -base);
  options_.hints.insert_or_assign(name, linalg::Hint(reshape(kept, {size / columns, columns})));
  forget_setup();
}

void Solver::set_matrix_hint(const std::string& name, std::shared_ptr<const Matrix> matrix) {
  if (form_of_hint(name) != HintForm::matrix) {
    throw ValueError(
        fmt::format("the hint {} is an array, so give it with cusk_solver_set_hint", name));
  }
  matrix_hints_.erase(name);
  if (matrix) matrix_hints_.emplace(name, std::move(matrix));
  forget_setup();
}

// Versions only rise, so their sum shows any change.
std::int64_t Solver::version_of_others() const {
  std::int64_t sum = inverse_ ? inverse_->version() : 0;
  for (const auto& hint : matrix_hints_) sum += hint.second->version();
  return sum;
}

void Solver::set_preconditioner(std::shared_ptr<const Matrix> inverse) {
  if (inverse) require_dtype(*inverse, "preconditioner", matrix_->dtype());
  inverse_ = std::move(inverse);
  forget_setup();
}

// The solver's callback reads callback_ and context_ at each call, so the user can replace them
// without a new set-up.
void Solver::set_callback(cusk_callback callback, void* context) {
  if ((callback == nullptr) != (callback_ == nullptr)) forget_setup();
  callback_ = callback;
  context_ = context;
  options_.callback = nullptr;
  if (callback == nullptr) return;
  options_.callback = [this](const linalg::Progress& progress) {
    return callback_(progress.iterations, progress.estimated_relative_residual, context_) == 0;
  };
}

void Solver::keep_preconditioner(bool keeps) {
  if (update_options_.keep_preconditioner && !keeps) version_.reset();
  update_options_.keep_preconditioner = keeps;
}

void Solver::set_up() {
  // Ranks may differ in the calls that they have made, or that have failed.
  const Space space = matrix_->space();

  if (space.any(solver_.index() == 0 || version_of_others() != version_of_others_)) forget_setup();
  if (solver_.index() != 0 && !space.any(version_ != matrix_->version())) return;
  with_scalar_type(matrix_->dtype(), [&]<class T>(T /*type*/) {
    if (auto* solver = std::get_if<linalg::Solver<T>>(&solver_)) {
      solver->update(matrix_->as_operator<T>(), update_options_);
    } else {
      linalg::SolverOptions options = options_;
      if (inverse_) options.M = inverse_->as_operator<T>();
      for (const auto& [name, hint] : matrix_hints_) {
        options.hints.emplace(name, hint->as_any_operator().held);
      }
      solver_ = linalg::Solver<T>(matrix_->as_operator<T>(), std::move(options));
    }
  });
  version_ = matrix_->version();
  version_of_others_ = version_of_others();
}

linalg::Report Solver::run(const cusk_array& given_b, const cusk_array& given_x) {
  const Device device = matrix_->device();
  const Lent b = lend("b", given_b, device);
  const Lent x = lend("x", given_x, device);
  b.require_type(matrix_->dtype());
  x.require_type(matrix_->dtype());
  b.require_size(matrix_->shape()[0], "one for each row");
  x.require_size(matrix_->shape()[1], "one for each column");
  set_up();
  const UntypedArray solution = x.on(device);
  linalg::Report report = with_scalar_type(matrix_->dtype(), [&]<class T>(T /*type*/) {
    return std::get<linalg::Solver<T>>(solver_).solve(
        Array<const T>(b.on(device)), Array<T>(solution),
        {.rtol = options_.rtol, .atol = options_.atol, .maxiter = options_.maxiter});
  });
  if (x.array.buffer.device() != device) assign(x.array, solution);
  return report;
}

void Solver::solve(const cusk_array& given_b, const cusk_array& given_x) {
  outcome_.reset();
  linalg::Report report;
  matrix_->space().together([&] { report = run(given_b, given_x); });
  outcome_ = Outcome{std::move(report)};
  if (!outcome_->report.converged()) {
    throw StatusError(CUSK_NOT_CONVERGED, to_string(outcome_->report));
  }
}

const cusk_report& Solver::report() {
  if (!outcome_) throw ValueError("there is no report before a solve, or after an error in one");
  auto& [report, status, method, preconditioner, summary, for_c] = *outcome_;
  if (for_c) return *for_c;
  status = to_string(report.status);
  method = to_string(report.method);
  preconditioner = to_string(report.precond);
  summary = to_string(report);
  constexpr double absent = std::numeric_limits<double>::quiet_NaN();
  return for_c.emplace(cusk_report{.converged = report.converged() ? 1 : 0,
                                   .iterations = report.iterations,
                                   .relative_residual = report.relative_residual,
                                   .setup_ms = report.setup_ms,
                                   .solve_ms = report.solve_ms,
                                   .status = status.c_str(),
                                   .method = method.c_str(),
                                   .preconditioner = preconditioner.c_str(),
                                   .reason = report.reason.c_str(),
                                   .summary = summary.c_str(),
                                   .history = report.history.data(),
                                   .history_size = std::ssize(report.history),
                                   .condition_estimate = report.condition_estimate.value_or(absent),
                                   .normal_residual = report.normal_residual.value_or(absent),
                                   .error_estimate = report.error_estimate.value_or(absent),
                                   .limited_by_precision = report.limited_by_precision ? 1 : 0});
}

}  // namespace cusk::detail::c
