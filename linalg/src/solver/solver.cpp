#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/stream.hpp>
#include <cusk/internal/column_operands.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/trace.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/methods.hpp>

#include "base/stopwatch.hpp"
#include "solver/agreement.hpp"
#include "solver/driver.hpp"
#include "solver/dump.hpp"
#include "solver/options.hpp"

namespace cusk::detail {
namespace {

using linalg::Report;
using linalg::Status;

class Busy {
 public:
  explicit Busy(bool& flag) : flag_(flag) { flag_ = true; }
  ~Busy() { flag_ = false; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;

 private:
  bool& flag_;
};

void require_operands(const Shape& shape, Device device, const UntypedArray& b,
                      const UntypedArray& x) {
  if (b.shape.size() != 2) {
    require_vector_for(shape, device, "b", b, shape[0]);
    return require_vector_for(shape, device, "x", x, shape[1]);
  }
  require_columns_for(shape, device, {"b", b, shape[0]}, {"x", x, shape[1]});
}

void add_column(Report& all, Report column) {
  if (all.converged() && !column.converged()) {
    all.status = column.status;
    all.reason = fmt::format("in column {}, {}", all.columns.size(), column.reason);
  }
  if (column.iterations >= all.iterations) {
    all.iterations = column.iterations;
    all.history = column.history;
  }
  if (std::isnan(column.relative_residual) || column.relative_residual > all.relative_residual) {
    all.relative_residual = column.relative_residual;
  }
  all.method = column.method;
  all.precond = column.precond;
  all.choice = column.choice;
  all.adjustments.insert(all.adjustments.end(), column.adjustments.begin(),
                         column.adjustments.end());
  all.attempts.insert(all.attempts.end(), column.attempts.begin(), column.attempts.end());
  all.factored_on = column.factored_on;
  all.nested = column.nested;
  all.condition_estimate = std::max(all.condition_estimate, column.condition_estimate);
  all.normal_residual = std::max(all.normal_residual, column.normal_residual);
  all.error_estimate = std::max(all.error_estimate, column.error_estimate);
  all.limited_by_precision = all.limited_by_precision || column.limited_by_precision;
  if (all.columns.empty()) all.unused_options = column.unused_options;
  std::erase_if(all.unused_options, [&](const std::string& name) {
    return std::ranges::count(column.unused_options, name) == 0;
  });
  all.columns.push_back(std::move(column));
}

void set_up(Setup& setup, const SharedOperator& a, const linalg::UpdateOptions& options) {
  const Busy busy(setup.is_busy);
  try {
    const Space& space = a->space();
    setup.run_together(space, [&] {
      require_agreement(space, options);
      setup.update(a, options.keep_preconditioner);
    });
  } catch (const linalg::LinAlgError& error) {
    dump_system(*a, setup.options(), nullptr, error.what());
    throw;
  }
  log_event("solver", [&] {
    return fmt::format("set up for shape {} on {}, in {:.3g} ms", to_string(a->shape()),
                       to_string(a->device()), setup.setup_ms());
  });
}

Report solve_vector(Setup& setup, const Vector& b, const Vector& x, const Limits& limits) {
  const Phase phase("solve");
  const auto guess = wants_dump() ? std::optional(x.copy()) : std::nullopt;
  Report report = solve_system(setup, b, x, limits);
  if (guess && !report.converged() && report.status != Status::cancelled) {
    const DumpedVectors vectors{b, *guess};
    dump_system(setup.a(), limits.given_in(setup.options()), &vectors, to_string(report));
  }
  log_event("solver", [&] { return to_string(report); });
  return report;
}

Report solve_columns(Setup& kept, const UntypedArray& b, const UntypedArray& x,
                     const linalg::SolveOptions& options) {
  const Stopwatch stopwatch;
  const Device device = kept.a().device();
  const Limits limits = limits_for(kept.a(), kept.options(), options);
  require_operands(kept.a().shape(), device, b, x);
  forbid_in_recording("a solve");
  require_agreement(kept.space(), limits, b.shape);
  prepare_to_write(x);

  const UntypedArray given = may_overlap(b, x) ? copy(b, device) : b;
  const auto solve_one = [&](const UntypedArray& one_b, const UntypedArray& one_x) {
    const Stopwatch own;
    const Vector solution = contiguous(one_x);
    Report report = solve_vector(kept, contiguous(one_b), solution, limits);
    if (!one_x.is_contiguous()) assign(one_x, solution);
    Stream::current(device).synchronize();
    report.setup_ms = kept.setup_ms();
    report.solve_ms = own.elapsed_ms();
    return report;
  };
  if (b.shape.size() == 1) return solve_one(given, x);

  const Choice choice = kept.prepare().choice;
  Report all{.status = Status::converged,
             .method = choice.method,
             .precond = choice.precond,
             .setup_ms = kept.setup_ms(),
             .rtol = limits.rtol,
             .atol = limits.atol};
  for (std::int64_t j = 0; j < b.shape[1]; ++j) {
    add_column(all, solve_one(subscript(given, {slice(), j}), subscript(x, {slice(), j})));
    if (all.columns.back().status == Status::cancelled) break;
  }
  all.solve_ms = stopwatch.elapsed_ms();
  return all;
}

void require_idle(const Setup& setup) {
  if (setup.is_busy) throw ValueError("a solver cannot be used from within its own callbacks");
}

Report solve_with(Setup& kept, const UntypedArray& b, const UntypedArray& x,
                  const linalg::SolveOptions& options) {
  require_idle(kept);
  const Busy busy(kept.is_busy);
  Report report;
  kept.run_together(kept.space(), [&] { report = solve_columns(kept, b, x, options); });
  return report;
}

// The options of a function that is named after its method.
linalg::SolverOptions for_method(linalg::Method method, const linalg::SolverOptions& given) {
  linalg::SolverOptions options = with_settings_applied(given);
  if (options.method != linalg::Method::automatic && options.method != method) {
    throw ValueError(fmt::format("the options name the method {}, but the function is {}",
                                 to_string(options.method), to_string(method)));
  }
  options.method = method;
  if (options.precond == linalg::Precond::automatic && !options.M.held &&
      !is_least_squares(method)) {
    options.precond = linalg::Precond::none;
  }
  return options;
}

class SolverOperator final : public Operator {
 public:
  explicit SolverOperator(const std::shared_ptr<Setup>& setup)
      : Operator({setup->a().shape()[1], setup->a().shape()[0]}, setup->a().dtype(),
                 setup->a().device(), setup->space().transposed()),
        setup_(setup) {}

  void apply(const Vector& x, const Vector& y) const override {
    y.fill(0);
    const Report report = solve_with(*setup_, x, y, {});
    const bool stops_as_asked =
        report.status == Status::iteration_limit && setup_->options().maxiter;
    if (report.converged() || stops_as_asked) return;
    throw linalg::LinAlgError("a solver that serves as an operator failed: " + to_string(report));
  }

  bool recordable() const override { return false; }
  bool is_function() const override { return true; }

  // The options' M and null space are A's own, and need not suit its adjoint.
  SharedOperator adjoint() const override {
    const linalg::SolverOptions& options = setup_->options();
    if (options.M.held || !options.null_space.empty()) return nullptr;
    const SharedOperator a = setup_->a().adjoint();
    if (!a) return nullptr;
    const auto setup = std::make_shared<Setup>(a, options);
    set_up(*setup, a, {});
    return std::make_shared<SolverOperator>(setup);
  }

 private:
  std::shared_ptr<Setup> setup_;
};

}  // namespace
}  // namespace cusk::detail

namespace cusk::linalg {

template <detail::Scalar T>
Solver<T>::Solver(const LinearOperator<T>& a, SolverOptions options)
    : setup_(std::make_shared<detail::Setup>(a.shared(), std::move(options))) {
  detail::set_up(*setup_, a.shared(), {});
}

template <detail::Scalar T>
Solver<T>::~Solver() = default;

template <detail::Scalar T>
Solver<T>::Solver(Solver&& other) noexcept = default;

template <detail::Scalar T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;

template <detail::Scalar T>
const std::shared_ptr<detail::Setup>& Solver<T>::setup() const {
  if (!setup_) throw ValueError("this solver has been moved from");
  detail::require_idle(*setup_);
  return setup_;
}

template <detail::Scalar T>
void Solver<T>::update(const LinearOperator<T>& a, const UpdateOptions& options) {
  detail::set_up(*setup(), a.shared(), options);
}

template <detail::Scalar T>
Hierarchy Solver<T>::hierarchy() const {
  return setup()->hierarchy();
}

template <detail::Scalar T>
Solver<T>::operator LinearOperator<T>() const {
  return {detail::Unchecked{}, std::make_shared<detail::SolverOperator>(setup())};
}

template <detail::Scalar T>
Report Solver<T>::solve_evaluated(const Array<const T>& b, const Array<T>& x,
                                  const SolveOptions& options) {
  return detail::solve_with(*setup(), b.untyped(), x.untyped(), options);
}

#define CUSK_INSTANTIATE(T) template class Solver<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::linalg

namespace cusk::detail {

template <class T>
linalg::Solution<T> solve_once(linalg::Method method, const linalg::LinearOperator<T>& a,
                               const Array<const T>& b, const Array<const T>* guess,
                               linalg::SolverOptions options) {
  const Shape shape = b.ndim() == 2 ? Shape(a.shape(1), b.shape(1)) : Shape(a.shape(1));
  linalg::Solution<T> solution;
  a.implementation().space().together([&] {
    options = for_method(method, options);
    solution.x = guess != nullptr ? guess->copy() : zeros<T>(shape, a.device());
    solution.report = linalg::Solver<T>(a, std::move(options)).solve(b, solution.x);
  });
  return solution;
}

#define CUSK_INSTANTIATE_ONCE(T)                                                            \
  template linalg::Solution<T> solve_once(linalg::Method, const linalg::LinearOperator<T>&, \
                                          const Array<const T>&, const Array<const T>*,     \
                                          linalg::SolverOptions);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_ONCE)

}  // namespace cusk::detail
