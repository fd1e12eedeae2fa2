// eigsh and eigs on a random problem, against its eigenvalues in higher precision.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include <reference/sparse_algebra.hpp>

#include <cusk/dense.hpp>
#include <cusk/linalg.hpp>

#include "accuracy/eigenvalues_problem.hpp"
#include "accuracy/trial.hpp"

namespace accuracy {
namespace {

using namespace cusk;
using reference::Complex;
using reference::Precision;
using reference::Vector;
using reference::WantedValues;

// The worst relative error of a value, or of its rank: a right value that is not wanted is wrong.
// An eigenvalue of exactly zero is measured against the least of the others.
double error_of(const Vector& found, const Vector& exact, const EigenProblem& problem) {
  const WantedValues& wanted = problem.wanted;
  const auto is_finite = [](Complex value) { return std::isfinite(std::abs(value)); };
  if (std::ssize(found) < wanted.count || !std::ranges::all_of(found, is_finite)) return HUGE_VAL;
  double least = HUGE_VAL;
  for (const Complex value : exact) {
    if (std::abs(value) > problem.zero_level) least = std::min(least, std::abs(value));
  }
  const auto size_of = [&](Complex value) { return std::max(std::abs(value), least); };
  double worst = 0;
  Vector unmatched = exact;
  auto of_same_rank = exact.begin();
  for (const Complex value : wanted.best_of(found)) {
    const auto error_against = [&](Complex other) {
      return std::abs(value - other) / size_of(other);
    };
    const auto match = std::ranges::min_element(unmatched, {}, error_against);
    const double shortfall = wanted.score(*of_same_rank) - wanted.score(value);
    worst = std::max({worst, error_against(*match), shortfall / size_of(*of_same_rank++)});
    unmatched.erase(match);
  }
  return worst;
}

reference::Matrix reversed(const reference::Matrix& a) {
  reference::Indices order(a.rows);
  std::iota(order.rbegin(), order.rend(), 0);
  return submatrix(a, order, order);
}

// Empty if even higher precision cannot tell them, which runs with different rounding show.
Vector exact_values(const EigenProblem& problem) {
  WantedValues more = problem.wanted;
  const reference::Matrix& a = problem.unscaled_a;
  const reference::Matrix& m = problem.unscaled_m;
  more.count += problem.spare_values;
  Vector first = problem.is_unscaled_hermitian
                     ? eigenvalues_by_bisection(a, m, more, Precision::higher)
                     : eigenvalues_by_arnoldi(a, m, more, Precision::higher, 1);
  // Arnoldi's method can take a tight cluster for fewer values, in every run.
  if (first.empty() || std::abs(first.back() - first.front()) > problem.widest_span) return {};
  const auto agrees = [&](const Vector& again) {
    return error_of(again, first, problem) <= error_of_solvable / 10;
  };
  // Bisection does not pivot, so a singular leading block can feign an eigenvalue. And two runs of
  // Arnoldi's method may agree by chance on a value that is only rounding.
  const bool is_confirmed =
      problem.is_unscaled_hermitian
          ? agrees(eigenvalues_by_bisection(a, m, more, Precision::of_double)) ||
                agrees(eigenvalues_by_bisection(reversed(a), reversed(m), more, Precision::higher))
          : agrees(eigenvalues_by_arnoldi(a, m, more, Precision::higher, 2)) &&
                agrees(eigenvalues_by_arnoldi(a, m, more, Precision::higher, 3));
  return is_confirmed ? first : Vector{};
}

Vector reference_values(const EigenProblem& problem, Precision precision) {
  const reference::Matrix& a = problem.unscaled_a;
  const reference::Matrix& m = problem.unscaled_m;
  return problem.is_hermitian ? eigenvalues_by_bisection(a, m, problem.wanted, precision)
                              : eigenvalues_by_arnoldi(a, m, problem.wanted, precision);
}

template <class T>
Array<T> array_of(const Vector& values) {
  const Array<Complex> all = asarray(values);
  if constexpr (detail::is_complex<T>) {
    return astype<T>(all);
  } else {
    return astype<T>(real(all));
  }
}

template <class T>
sparse::Csr<T> matrix_of(const reference::Matrix& a) {
  return sparse::Csr<T, std::int64_t>::borrow({a.rows, a.columns}, asarray(a.indptr),
                                              asarray(a.indices), array_of<T>(a.data))
      .template astype<T, std::int32_t>();
}

template <class T>
std::pair<Vector, linalg::EigenReport> solve(const EigenProblem& problem) {
  using Kind = WantedValues::Kind;
  linalg::EigsOptions options;
  if (problem.m.rows > 0) options.M = matrix_of<T>(problem.m);
  if (!problem.start.empty()) options.v0 = array_of<T>(problem.start);
  if (problem.wanted.kind == Kind::nearest) options.sigma = problem.wanted.sigma;
  if (problem.wanted.kind == Kind::rightmost) options.which = linalg::Which::largest;
  if (problem.wanted.kind == Kind::leftmost) options.which = linalg::Which::smallest;
  const auto outcome = [](const auto& pairs) {
    const auto values = pairs.eigenvalues.to_vector();
    return std::pair(Vector(values.begin(), values.end()), pairs.report);
  };
  const sparse::Csr<T> a = matrix_of<T>(problem.a);
  try {
    return problem.is_hermitian ? outcome(linalg::eigsh(a, problem.wanted.count, options))
                                : outcome(linalg::eigs(a, problem.wanted.count, options));
  } catch (const linalg::LinAlgError& error) {
    return {{}, {.method = "an exception", .reason = error.what()}};
  }
}

// Scaled entries may leave the range of single precision.
template <class T>
bool is_stored_exactly(const reference::Matrix& a) {
  return std::ranges::all_of(a.data, [](Complex value) {
    return Complex(std::complex<detail::Real<T>>(value)) == value && std::isfinite(std::abs(value));
  });
}

template <class T>
Trial try_as(const char* type, std::mt19937_64& engine, std::int64_t rows) {
  constexpr bool is_single = sizeof(detail::Real<T>) == 4;
  EigenProblem problem;
  Vector exact;
  while (exact.empty()) {
    problem = draw_eigen_problem(engine, rows, {is_single, detail::is_complex<T>});
    if (is_stored_exactly<T>(problem.a)) exact = exact_values(problem);
  }
  const auto [values, report] = solve<T>(problem);
  const char* const kinds[] = {"largest in magnitude", "rightmost", "leftmost", "nearest to"};
  std::ostringstream text;
  text << (problem.is_hermitian ? "eigsh" : "eigs") << " in " << type << ", the "
       << problem.wanted.count << ' ' << kinds[static_cast<int>(problem.wanted.kind)];
  if (problem.wanted.kind == WantedValues::Kind::nearest) text << ' ' << problem.wanted.sigma;
  text << ": " << problem.description << ". " << report << " Exact:";
  for (const Complex value : exact) text << ' ' << value;
  text << ". Found:";
  for (const Complex value : values) text << ' ' << value;
  const Precision own = is_single ? Precision::of_float : Precision::of_double;
  return {text.str(), report.converged(), error_of(values, exact, problem),
          error_of(reference_values(problem, own), exact, problem)};
}

}  // namespace

Trial try_eigenvalues(std::uint64_t seed, std::int64_t most_rows) {
  std::mt19937_64 engine(seed);
  const double share = static_cast<double>(engine() >> 11) * 0x1p-53;
  const auto rows = std::llround(100 * std::pow(static_cast<double>(most_rows) / 100, share));
  switch (seed % 4) {
    case 0: return try_as<double>("float64", engine, rows);
    case 1: return try_as<float>("float32", engine, rows);
    case 2: return try_as<std::complex<double>>("complex128", engine, rows);
    default: return try_as<std::complex<float>>("complex64", engine, rows);
  }
}

}  // namespace accuracy
