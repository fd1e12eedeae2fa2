#include "accuracy/problem.hpp"

#include <algorithm>
#include <cmath>

#include "support/transfer.hpp"

namespace accuracy {

Problem::Problem(Dice& dice) : is_single(dice.chance(0.4)), is_complex(dice.chance(0.3)) {
  description = std::string(is_complex ? "complex " : "") + (is_single ? "float" : "double");
}

bool Problem::store() {
  bool is_in_range = true;
  for (Vector* values : {&a.data, &b, &guess}) {
    for (Complex& value : *values) {
      const double size = std::abs(value);
      if (is_single) is_in_range = is_in_range && (size == 0 || (size > 1e-30 && size < 1e31));
      value = with_type([&]<class T>(T /*type*/) { return Complex(support::narrow<T>(value)); });
    }
  }
  return is_in_range;
}

void Problem::draw_guess(Dice& dice) {
  guess.assign(a.columns, 0);
  if (dice.chance(0.6)) return;
  // In each group, the guess is the solution times a factor, plus a share of the group's mean.
  const int64_t count = std::ranges::max(groups) + 1;
  Vector means(count);
  Vector sizes(count);
  for (int64_t j = 0; j < a.columns; ++j) {
    means[groups[j]] += solution[j];
    sizes[groups[j]] += 1;
  }
  std::vector<int64_t> kinds(count);
  for (int64_t& kind : kinds) kind = dice.below(5);
  for (int64_t j = 0; j < a.columns; ++j) {
    const Complex mean = means[groups[j]] / sizes[groups[j]];
    const std::array<Complex, 5> guesses{solution[j], solution[j], 0, 0.7 * solution[j], mean};
    guess[j] = guesses.at(kinds[groups[j]]);
  }
  description += ", warm start";
}

double Problem::error_of(const Vector& x) const {
  const int64_t count = std::ranges::max(groups) + 1;
  std::vector<double> errors(count);
  std::vector<double> norms(count);
  for (int64_t j = 0; j < a.columns; ++j) {
    errors[groups[j]] = std::hypot(errors[groups[j]], std::abs(x[j] - solution[j]));
    norms[groups[j]] = std::hypot(norms[groups[j]], std::abs(solution[j]));
  }
  double worst = 0;
  for (int64_t group = 0; group < count; ++group) {
    // A group whose solution is zero has no scale of its own. Nor has one that underflows, or that
    // is below the manual's limit.
    const double largest = std::ranges::max(norms);
    const bool is_zero = norms[group] < std::max(1e-28 * largest, is_single ? 1e-36 : 0);
    const double error = errors[group] / (is_zero ? largest : norms[group]);
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

Trial Problem::attempt(const cusk::linalg::SolverOptions& options, double reference_error) const {
  return with_type([&]<class T>(T /*type*/) {
    const auto x = support::to_device<T>(guess);
    const cusk::linalg::Report report = cusk::linalg::Solver<T>(support::to_device<T>(a), options)
                                            .solve(support::to_device<T>(b), x);
    return Trial{
        std::to_string(a.rows) + " x " + std::to_string(a.columns) + ", " + description + ": " +
            to_string(report),
        report.converged(), error_of(support::to_reference(x)), reference_error,
        !options.direct_memory_limit && options.precond == cusk::linalg::Precond::automatic};
  });
}

}  // namespace accuracy
