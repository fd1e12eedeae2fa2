#include "solver/rank.hpp"

#include <cusk/core/creation.hpp>

#include "accuracy/columns.hpp"
#include "accuracy/vectors.hpp"
#include "direct/least_squares.hpp"
#include "solver/condition.hpp"
#include "solver/judge.hpp"

namespace cusk::detail {
namespace {

// Whether each row, and not just the largest, maps y to zero. A constant on a stiff region passes
// for a null vector in norm, although the small rows that hold the region do not map it to zero.
template <class T>
bool is_null_in_every_row(const Problem<T>& problem, const Array<T>& y, double noise,
                          bool is_wide) {
  const Space& space = problem.space;
  const auto sizes = empty<double>(y.size(), y.device());
  const auto product = empty<T>(problem.a.shape()[0], y.device());
  const auto left = empty<double>(product.size(), y.device());
  const auto share_left = [&](const Array<double>& of_rows) {
    problem.a.apply(y, product);
    accuracy::take_magnitudes<T>(product, left);
    return accuracy::largest_ratio(left, of_rows, space);
  };
  accuracy::take_magnitudes<T>(y, sizes);
  const double allowed = std::pow(epsilon_of<T>, 0.4) * accuracy::largest_of(sizes, space);
  if (!(share_left(accuracy::probe_row_sizes(problem.a)) <= allowed)) return false;
  // A wide matrix's null vector has elements of every size, so none can be told from noise.
  if (is_wide) return true;
  sizes.assign(noise);
  accuracy::drop_negligible<T>(y, sizes, 10, space);
  return share_left(accuracy::probe_row_sizes<T>(problem.a, y)) <= 0.5;
}

}  // namespace

template <class T>
std::optional<Rank> find_rank(const Setup<T>& setup, const Parts<T>& parts, const Array<const T>& d,
                              typename Course<T>::Rules rules, int64_t patience) {
  constexpr bool is_single = sizeof(Real<T>) == 4;
  // A run that went further would take its own rounding for a singular value.
  constexpr double reduction = is_single ? 1e-4 : 1e-10;
  // The random vector's part along a null vector is about one, and hardly ever less than this.
  constexpr double least_null_part = is_single ? 1e-5 : 1e-6;
  constexpr double rounding = 4 * epsilon_of<T>;
  constexpr int most_runs = 8;

  Krylov<T>& method = *parts.method;
  const auto zero = zeros<T>(parts.fast.shape()[0], d.device());
  const auto y = empty<T>(d.size(), d.device());
  const auto x = empty<T>(d.size(), d.device());
  fill_at_random(y, 5 + (setup.space().first_column << 3));
  multiply_elements<T>(d, y, x);
  Judge<T> judge(setup, parts, zero, 0, 0);
  Course<T> course(std::move(rules), 1);
  const Shape& whole = setup.a().implementation().whole_shape();
  double condition = 1;
  for (int run = 0; run < most_runs; ++run) {
    const double residual = judge(x).working;
    accuracy::divide_by_scales<T>(x, d, y);
    const double size = norm_of<T>(method.scratch(), y);
    // With columns of unit norm, the largest singular value is at least one.
    const double least = 1 / std::sqrt(condition);
    if (size <= least_null_part) return Rank{.is_full = true, .least_singular_value = least};
    if (residual <= 4 * rounding * size) {
      if (least < direct::least_gap(epsilon_of<T>)) break;
      if (!is_null_in_every_row<T>(method.problem(), y, residual / least, whole[0] < whole[1])) {
        break;
      }
      return Rank{.is_full = false, .least_singular_value = least};
    }
    if (!std::isfinite(residual) || course.is_stopped()) break;
    // The first run cannot know how little of the vector will remain.
    const Goal goal{.norm = residual,
                    .target = std::max(reduction * residual, run == 0 ? 0 : rounding * size),
                    .limit = 0,
                    .gain = parts.scales.value().gain};
    if (course.run(method, goal, INT64_MAX, patience) != Stop::target_reached) break;
    condition = std::max(condition, estimate_condition(method.log()).value_or(1));
    method.finish(x);
    x.assign(method.iterate());
  }
  return std::nullopt;
}

#define CUSK_INSTANTIATE(T)                                                                       \
  template std::optional<Rank> find_rank(const Setup<T>&, const Parts<T>&, const Array<const T>&, \
                                         Course<T>::Rules, int64_t);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
