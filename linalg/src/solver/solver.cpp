#include <algorithm>

#include <cusk/core/stream.hpp>
#include <cusk/internal/column_operands.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/trace.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/methods.hpp>

#include "solver/agreement.hpp"
#include "solver/dump.hpp"
#include "solver/ladder.hpp"
#include "solver/stopwatch.hpp"
#include "solver/validation.hpp"

namespace cusk::linalg {
namespace {

class Busy {
 public:
  explicit Busy(bool& flag) : flag_(flag) { flag_ = true; }
  ~Busy() { flag_ = false; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;

 private:
  bool& flag_;
};

void require_operands(const Shape& shape, Device device, const detail::UntypedArray& b,
                      const detail::UntypedArray& x) {
  if (b.shape.size() != 2) {
    detail::require_vector_for(shape, device, "b", b, shape[0]);
    return detail::require_vector_for(shape, device, "x", x, shape[1]);
  }
  detail::require_columns_for(shape, device, {"b", b, shape[0]}, {"x", x, shape[1]});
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

template <class T>
void set_up(detail::Setup<T>& setup, const LinearOperator<T>& a, const UpdateOptions& options) {
  const Busy busy(setup.is_busy);
  try {
    const detail::Space& space = a.implementation().space();
    setup.run_together(space, [&] {
      detail::require_agreement(space, options);
      setup.update(a, options.keep_preconditioner);
    });
  } catch (const LinAlgError& error) {
    detail::dump_system(a, setup.options(), nullptr, error.what());
    throw;
  }
  detail::log_event("solver", [&] {
    return fmt::format("set up for shape {} on {}, in {:.3g} ms", to_string(a.shape()),
                       to_string(a.device()), setup.setup_ms());
  });
}

// b and x are contiguous vectors.
template <class T>
Report solve_vector(detail::Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
                    const SolveOptions& limits) {
  const detail::Phase phase("solve");
  const auto guess = detail::wants_dump() ? std::optional(x.copy()) : std::nullopt;
  Report report = detail::climb(setup, b, x, limits);
  report.unused_options = setup.unused_options(report);
  if (guess && !report.converged() && report.status != Status::cancelled) {
    SolverOptions options = setup.options();
    options.rtol = limits.rtol;
    options.atol = limits.atol.value_or(0);
    options.maxiter = limits.maxiter;
    const detail::DumpedVectors vectors{b.untyped(), guess->untyped()};
    detail::dump_system(setup.a(), options, &vectors, to_string(report));
  }
  detail::log_event("solver", [&] { return to_string(report); });
  return report;
}

template <class T>
Report solve_columns(detail::Setup<T>& kept, const Array<const T>& b, const Array<T>& x,
                     const SolveOptions& options) {
  const detail::Stopwatch stopwatch;
  const LinearOperator<T>& a = kept.a();
  const SolverOptions& usual = kept.options();
  const SolveOptions limits{.rtol = options.rtol ? options.rtol : usual.rtol,
                            .atol = options.atol.value_or(usual.atol),
                            .maxiter = options.maxiter ? options.maxiter : usual.maxiter};
  detail::validate(limits);
  require_operands(a.shape(), a.device(), b.untyped(), x.untyped());
  detail::forbid_in_recording("a solve");
  detail::require_agreement(kept.space(), limits, b.shape());
  detail::prepare_to_write(x.untyped());

  const Array<const T> given =
      detail::may_overlap(b.untyped(), x.untyped()) ? Array<const T>(b.copy()) : b;
  const auto solve_one = [&](const Array<const T>& one_b, const Array<T>& one_x) {
    const detail::Stopwatch own;
    const Array<T> solution = one_x.is_contiguous() ? one_x : one_x.copy();
    Report report = solve_vector<T>(kept, ascontiguousarray(one_b), solution, limits);
    if (!one_x.is_contiguous()) one_x.assign(solution);
    Stream::current(a.device()).synchronize();
    report.setup_ms = kept.setup_ms();
    report.solve_ms = own.elapsed_ms();
    return report;
  };
  if (b.ndim() == 1) return solve_one(given, x);

  const detail::Choice choice = kept.prepare().choice;
  Report all{.status = Status::converged,
             .method = choice.method,
             .precond = choice.precond,
             .setup_ms = kept.setup_ms()};
  for (std::int64_t j = 0; j < b.shape(1); ++j) {
    add_column(all, solve_one(given(slice(), j), x(slice(), j)));
    if (all.columns.back().status == Status::cancelled) break;
  }
  all.solve_ms = stopwatch.elapsed_ms();
  return all;
}

template <class T>
void require_idle(const detail::Setup<T>& setup) {
  if (setup.is_busy) throw ValueError("a solver cannot be used from within its own callbacks");
}

template <class T>
Report solve_with(detail::Setup<T>& kept, const Array<const T>& b, const Array<T>& x,
                  const SolveOptions& options) {
  require_idle(kept);
  const Busy busy(kept.is_busy);
  Report report;
  kept.run_together(kept.space(), [&] { report = solve_columns(kept, b, x, options); });
  return report;
}

template <class T>
class SolverOperator final : public detail::Operator<T> {
 public:
  explicit SolverOperator(const std::shared_ptr<detail::Setup<T>>& setup)
      : detail::Operator<T>({setup->a().shape(1), setup->a().shape(0)}, setup->a().device(),
                            setup->space().transposed()),
        setup_(setup) {}

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    y.assign(T(0));
    const Report report = solve_with<T>(*setup_, x, y, {});
    const bool stops_as_asked =
        report.status == Status::iteration_limit && setup_->options().maxiter;
    if (report.converged() || stops_as_asked) return;
    throw LinAlgError("a solver that serves as an operator failed: " + to_string(report));
  }

  bool recordable() const override { return false; }
  bool is_function() const override { return true; }

  // The options' M and null space are A's own, and need not suit its adjoint.
  std::shared_ptr<const detail::Operator<T>> adjoint() const override {
    const SolverOptions& options = setup_->options();
    if (options.M.held.index() != 0 || !options.null_space.empty()) return nullptr;
    const auto of_a = setup_->a().implementation().adjoint();
    if (!of_a) return nullptr;
    const LinearOperator<T> a(detail::Unchecked{}, of_a);
    const auto setup = std::make_shared<detail::Setup<T>>(a, options);
    set_up(*setup, a, {});
    return std::make_shared<SolverOperator>(setup);
  }

 private:
  std::shared_ptr<detail::Setup<T>> setup_;
};

}  // namespace

template <detail::Scalar T>
Solver<T>::Solver(const LinearOperator<T>& a, SolverOptions options)
    : setup_(std::make_shared<detail::Setup<T>>(a, std::move(options))) {
  set_up(*setup_, a, {});
}

template <detail::Scalar T>
Solver<T>::~Solver() = default;

template <detail::Scalar T>
Solver<T>::Solver(Solver&& other) noexcept = default;

template <detail::Scalar T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;

template <detail::Scalar T>
const std::shared_ptr<detail::Setup<T>>& Solver<T>::setup() const {
  if (!setup_) throw ValueError("this solver has been moved from");
  require_idle(*setup_);
  return setup_;
}

template <detail::Scalar T>
void Solver<T>::update(const LinearOperator<T>& a, const UpdateOptions& options) {
  set_up(*setup(), a, options);
}

template <detail::Scalar T>
Hierarchy Solver<T>::hierarchy() const {
  return setup()->hierarchy();
}

template <detail::Scalar T>
Solver<T>::operator LinearOperator<T>() const {
  return {detail::Unchecked{}, std::make_shared<SolverOperator<T>>(setup())};
}

template <detail::Scalar T>
Report Solver<T>::solve_evaluated(const Array<const T>& b, const Array<T>& x,
                                  const SolveOptions& options) {
  return solve_with(*setup(), b, x, options);
}

#define CUSK_INSTANTIATE(T) template class Solver<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::linalg

namespace cusk::detail {

template <class T>
linalg::Solution<T> solve_once(linalg::Method method, const linalg::LinearOperator<T>& a,
                               const Array<const T>& b, const Array<const T>* guess,
                               linalg::SolverOptions options) {
  if (options.method != linalg::Method::automatic && options.method != method) {
    throw ValueError(fmt::format("the options name the method {}, but the function is {}",
                                 to_string(options.method), to_string(method)));
  }
  options.method = method;
  if (options.precond == linalg::Precond::automatic && options.M.held.index() == 0 &&
      !is_least_squares(method)) {
    options.precond = linalg::Precond::none;
  }
  const Shape shape = b.ndim() == 2 ? Shape(a.shape(1), b.shape(1)) : Shape(a.shape(1));
  linalg::Solution<T> solution;
  a.implementation().space().together([&] {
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
