#include "eigen/error_estimate.hpp"

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/factorizations.hpp>

#include "base/scalars.hpp"

namespace cusk::detail::eigen {
namespace {

using ComplexMatrix = Array<Eigenvalue>;

template <class T>
bool is_poor(const Pencil<T>& pencil, const Pairs<T>& pairs, int64_t i) {
  return !(pairs.errors[i] <= allowed_error(pencil.tol) * std::abs(pairs.values[i]));
}

int64_t nearest_to(Eigenvalue value, const std::vector<Eigenvalue>& others) {
  const auto distance = [value](Eigenvalue other) { return std::abs(other - value); };
  return std::ranges::min_element(others, {}, distance) - others.begin();
}

double distance_to_others(const std::vector<Eigenvalue>& values, int64_t i) {
  double least = HUGE_VAL;
  for (int64_t j = 0; j < std::ssize(values); ++j) {
    if (j != i) least = std::min(least, std::abs(values[j] - values[i]));
  }
  return least;
}

// Element (i, j) is y_i^H B x_j. For a real T it is y_i^T B x_j, unless `conjugates`.
template <class T>
ComplexMatrix products_of(const Pairs<T>& y, const std::optional<FastOperator>& b,
                          const Pairs<T>& x, bool conjugates = false) {
  const auto times_b = [&](const Array<T>& block) { return b ? apply_to_each(*b, block) : block; };
  const Array<T> bx = times_b(x.vectors);
  if constexpr (is_complex<T>) {
    return gram(y.vectors, bx);
  } else {
    const Array<T> imaginary_bx = times_b(*x.imaginary_parts);
    const auto with = [&](const Array<T>& part) -> ComplexMatrix {
      return gram(part, bx) + Eigenvalue(0, 1) * gram(part, imaginary_bx);
    };
    return with(y.vectors) + Eigenvalue(0, conjugates ? -1 : 1) * with(*y.imaginary_parts);
  }
}

// A function's rounding enters a value as a sum of random terms, one for each row.
template <class T>
double noise_of_function(const Pencil<T>& pencil, const Array<T>& x) {
  return epsilon_of<T> * pencil.terms_of(x) * max(abs(x)).item() / pencil.norm(x);
}

}  // namespace

template <class T>
Accuracy accuracy_of(double size, double error, double tol, const std::function<double()>& terms) {
  // So far below the rounding of any entries, a value is zero by the matrix's structure.
  constexpr double exact_zero = 1e-6 * epsilon_of<double>;
  if (error <= allowed_error(tol) * size) return Accuracy::resolved;
  const double of_terms = terms();
  if (size + error <= exact_zero * of_terms) return Accuracy::resolved;
  const double rounding = 10 * epsilon_of<T> * of_terms;
  return size <= rounding && error <= roundings * rounding ? Accuracy::zero : Accuracy::poor;
}

template <class T>
Accuracy accuracy_of(const Pencil<T>& pencil, const Pairs<T>& pairs, int64_t i) {
  return accuracy_of<T>(std::abs(pairs.values[i]), pairs.errors[i], pencil.tol,
                        [&] { return pencil.terms_of(pairs.parts_of(i)); });
}

template <class T>
std::pair<std::vector<int64_t>, std::vector<int64_t>> split_by_accuracy(const Pencil<T>& pencil,
                                                                        const Pairs<T>& pairs) {
  std::vector<int64_t> resolved;
  std::vector<int64_t> others;
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const bool is_good =
        pairs.have_converged[i] && accuracy_of(pencil, pairs, i) == Accuracy::resolved;
    (is_good ? resolved : others).push_back(i);
  }
  return {resolved, others};
}

// B. N. Parlett, "The Symmetric Eigenvalue Problem", section 11.7. The poor values may be a
// cluster, so their residuals count together.
template <class T>
void estimate_by_gap(const Pencil<T>& pencil, Pairs<T>& pairs, const Gap& gap) {
  double together = 0;
  for (int64_t i = 0; i < pairs.size(); ++i) {
    if (is_poor(pencil, pairs, i)) together = std::hypot(together, pairs.errors[i]);
  }
  for (int64_t i = 0; i < pairs.size(); ++i) {
    if (!is_poor(pencil, pairs, i)) continue;
    const double share = together / gap(pairs.values[i]) + roundings * epsilon_of<T>;
    pairs.errors[i] = std::min(pairs.errors[i], share * together);
  }
}

// With left vectors y_i such that y_i^H M x_j is the identity, |y_i| |x_i| is the condition number,
// also of a repeated value. y_i^H A x_i is then right to second order.
template <class T>
void estimate_by_left_vectors(const Pencil<T>& pencil, Pairs<T>& pairs, const Pairs<T>& left,
                              const Gap& gap) {
  ComplexMatrix mixing;
  try {
    mixing = linalg::inv(products_of(left, pencil.m, pairs));
  } catch (const OutOfMemoryError&) {
    throw;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error&) {
    pairs.errors.assign(pairs.size(), HUGE_VAL);
    return;
  }
  const ComplexMatrix overlaps = products_of(left, pencil.inner, left, true);
  const ComplexMatrix weights = is_complex<T> ? mixing : ComplexMatrix(conj(mixing));
  const Array<double> conditions = sqrt(abs(sum(matmul(weights, overlaps) * conj(weights), 1)));
  std::vector<Eigenvalue> left_values = left.values;
  for (Eigenvalue& value : left_values) value = is_complex<T> ? std::conj(value) : value;

  const std::vector<Eigenvalue> values = pairs.values;
  std::optional<ComplexMatrix> quotients;
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const double of_left = left.errors[nearest_to(values[i], left_values)];
    const double error = conditions(i).item() * std::max(pairs.errors[i], of_left);
    pairs.errors[i] = error;
    const double apart = std::min(gap(values[i]), distance_to_others(values, i));
    if (!is_poor(pencil, pairs, i)) continue;
    const bool stands_apart = error < 1e-3 * apart;
    if (!stands_apart && accuracy_of(pencil, pairs, i) != Accuracy::zero) continue;
    if (!quotients) quotients = matmul(mixing, products_of<T>(left, pencil.exact_a, pairs));
    const Eigenvalue quotient = (*quotients)(i, i).item();
    // A value near zero may still gain digits, but without a gap nothing proves them.
    if (!stands_apart && !(std::abs(quotient - values[i]) <= error)) continue;
    pairs.values[i] = is_complex<T> || values[i].imag() != 0 ? quotient : quotient.real();
    if (stands_apart) pairs.errors[i] = error * (error / apart + roundings * epsilon_of<T>);
  }
  if (quotients) pencil.judge_residuals(pairs);
}

// A difference beyond the residual shows a sensitive value, and two such may be close by chance. So
// the difference is raised by the sensitivity that it shows.
template <class T>
std::vector<double> errors_by_repetition(const Pairs<T>& pairs,
                                         const std::vector<Eigenvalue>& again) {
  std::vector<double> errors;
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const Eigenvalue value = pairs.values[i];
    const double difference = std::abs(value - again[nearest_to(value, again)]);
    const double explained = pairs.errors[i] + epsilon_of<T> * std::abs(value);
    errors.push_back(pairs.errors[i] +
                     (difference == 0 ? 0 : difference * (1 + 10 * difference / explained)));
  }
  return errors;
}

template <class T>
void conclude(const Pencil<T>& pencil, Finding<T>& found) {
  found.is_resolved = false;
  if (!found.report.converged()) return;
  Pairs<T>& pairs = found.pairs;
  if (!pairs.all_have_converged()) return fail(found.report, linalg::Status::stagnated);
  Accuracy least = Accuracy::resolved;
  for (int64_t i = 0; i < pairs.size(); ++i) {
    if (pencil.given_a.implementation().is_function()) {
      pairs.errors[i] = std::max(pairs.errors[i], noise_of_function(pencil, pairs.parts_of(i)));
    }
    least = std::min(least, accuracy_of(pencil, pairs, i));
    if (least != Accuracy::poor) continue;
    found.report.status = linalg::Status::stagnated;
    found.report.reason = fmt::format(
        "the residuals are small, but a value of size {:.3g} may be off by {:.3g}, because it is "
        "{}too small beside A's rows for this precision; try a sigma near it",
        std::abs(pairs.values[i]), pairs.errors[i],
        pencil.is_hermitian ? "" : "ill-conditioned, as in a matrix far from normal, or ");
    return;
  }
  found.is_resolved = least == Accuracy::resolved;
}

#define CUSK_INSTANTIATE(T)                                                                 \
  template Accuracy accuracy_of<T>(double, double, double, const std::function<double()>&); \
  template Accuracy accuracy_of(const Pencil<T>&, const Pairs<T>&, int64_t);                \
  template std::pair<std::vector<int64_t>, std::vector<int64_t>> split_by_accuracy(         \
      const Pencil<T>&, const Pairs<T>&);                                                   \
  template void estimate_by_gap(const Pencil<T>&, Pairs<T>&, const Gap&);                   \
  template void estimate_by_left_vectors(const Pencil<T>&, Pairs<T>&, const Pairs<T>&,      \
                                         const Gap&);                                       \
  template std::vector<double> errors_by_repetition(const Pairs<T>&,                        \
                                                    const std::vector<Eigenvalue>&);        \
  template void conclude(const Pencil<T>&, Finding<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
