#include "solver/rank.hpp"

#include <cusk/core/creation.hpp>

#include "direct/least_squares.hpp"
#include "krylov/condition.hpp"
#include "solver/accuracy/columns.hpp"
#include "solver/accuracy/vectors.hpp"
#include "solver/convergence.hpp"

namespace cusk::detail {
namespace {

// Whether each row, and not just the largest, maps y to zero. A constant on a stiff region passes
// for a null vector in norm, although the small rows that hold the region do not map it to zero.
bool is_null_in_every_row(const Problem& problem, const Vector& y, double noise, bool is_wide) {
  const Space& space = problem.space;
  const auto sizes = empty<double>(y.size(), y.device());
  const Vector product = problem.a.new_product();
  const auto left = empty<double>(product.size(), y.device());
  const auto share_left = [&](const Array<double>& of_rows) {
    problem.a.apply(y, product);
    accuracy::take_magnitudes(product, left);
    return accuracy::largest_ratio(left, of_rows, space);
  };
  accuracy::take_magnitudes(y, sizes);
  const double allowed = std::pow(epsilon_for(y.dtype), 0.4) * accuracy::largest_of(sizes, space);
  if (!(share_left(accuracy::probe_row_sizes(problem.a)) <= allowed)) return false;
  // A wide matrix's null vector has elements of every size, so none can be told from noise.
  if (is_wide) return true;
  sizes.assign(noise);
  accuracy::drop_negligible(y, sizes, 10, space);
  return share_left(accuracy::probe_row_sizes(problem.a, y)) <= 0.5;
}

}  // namespace

std::optional<Rank> find_rank(const Setup& setup, const Parts& parts, const Vector& d,
                              Monitor::Rules rules, int64_t stall_limit) {
  const bool is_single = is_single_precision(d.dtype);
  // A run that went further would take its own rounding for a singular value.
  const double reduction = is_single ? 1e-4 : 1e-10;
  // The random vector's part along a null vector is about one, and hardly ever less than this.
  const double least_null_part = is_single ? 1e-5 : 1e-6;
  const double rounding = 4 * epsilon_for(d.dtype);
  constexpr int most_runs = 8;

  Krylov& method = *parts.method;
  const Vector zero = Vector::zeros(d.dtype, parts.fast.shape()[0], d.device());
  const Vector y = d.empty_like();
  const Vector x = d.empty_like();
  fill_at_random(y, 5 + (setup.space().first_column << 3));
  multiply_elements(d, y, x);
  ConvergenceTest test(setup, parts, zero, 0, 0);
  Monitor monitor(std::move(rules), 1);
  const Shape& whole = setup.a().whole_shape();
  double condition = 1;
  for (int run = 0; run < most_runs; ++run) {
    const double residual = test(x).working;
    accuracy::divide_by_scales(x, d, y);
    const double size = norm_of(method.scratch(), y);
    // With columns of unit norm, the largest singular value is at least one.
    const double least = 1 / std::sqrt(condition);
    if (size <= least_null_part) return Rank{.is_full = true, .least_singular_value = least};
    if (residual <= 4 * rounding * size) {
      if (least < direct::least_gap(epsilon_for(d.dtype))) break;
      if (!is_null_in_every_row(method.problem(), y, residual / least, whole[0] < whole[1])) {
        break;
      }
      return Rank{.is_full = false, .least_singular_value = least};
    }
    if (!std::isfinite(residual) || monitor.is_stopped()) break;
    // The first run cannot know how little of the vector will remain.
    const Goal goal{.norm = residual,
                    .target = std::max(reduction * residual, run == 0 ? 0 : rounding * size),
                    .limit = 0,
                    .gain = parts.scales.value().gain};
    if (monitor.run(method, goal, INT64_MAX, stall_limit) != Stop::target_reached) break;
    condition = std::max(condition, estimate_condition(method.log()).value_or(1));
    method.finish(x);
    x.assign(method.iterate());
  }
  return std::nullopt;
}

}  // namespace cusk::detail
