#pragma once

#include <algorithm>
#include <complex>
#include <optional>
#include <vector>

#include <cusk/linalg/eigen.hpp>

#include "eigen/blocks.hpp"
#include "eigen/schur.hpp"

namespace cusk::detail::eigen {

using Eigenvalue = std::complex<double>;

/// A real T takes the real part.
template <class T>
Double<T> narrowed(Eigenvalue value) {
  if constexpr (is_complex<T>) {
    return value;
  } else {
    return value.real();
  }
}

/// Approximate eigenpairs, with the verdict on each.
template <class T>
struct Pairs {
  std::vector<Eigenvalue> values{};
  Array<T> vectors{};

  /// If T is real and the problem is not symmetric.
  std::optional<Array<T>> imaginary_parts{};

  std::vector<double> residuals{};
  std::vector<double> errors{};        ///< Estimates of how far each value is off.
  std::vector<bool> have_converged{};  ///< By their residuals.

  int64_t size() const { return std::ssize(values); }
  bool all_have_converged() const { return std::ranges::count(have_converged, false) == 0; }

  /// Vector i, with its imaginary part in a second row if that is kept apart.
  Array<T> parts_of(int64_t i) const;

  /// Without the imaginary parts that are kept apart. It serves to start another search.
  Array<T> sum_of_vectors() const;

  Pairs selected(const std::vector<int64_t>& places) const;

  /// At most k, the best first.
  Pairs best(int64_t k, const Score& score) const;

  Pairs followed_by(const Pairs& others) const;
};

/// The pairs in another scalar type. A real U keeps imaginary parts apart.
template <class U, class T>
Pairs<U> converted(const Pairs<T>& pairs);

/// Pairs, and how the search for them ended.
template <class T>
struct Finding {
  Pairs<T> pairs;
  linalg::EigenReport report;

  /// It has converged, and no stronger method could tell more of a value near zero.
  bool is_resolved = false;

  /// The best of the other eigenvalues, roughly, if the search has seen it.
  std::optional<Eigenvalue> next{};

  /// Counts the work of a search that led to this one.
  void add_work(const linalg::EigenReport& other) {
    report.iterations += other.iterations;
    report.products += other.products;
  }
};

/// Sets the status and the reason.
void fail(linalg::EigenReport& report, linalg::Status status);

/// Sets the residuals and the errors, and counts the values that may be zero.
void complete(linalg::EigenReport& report, const std::vector<Eigenvalue>& values,
              const std::vector<double>& residuals, const std::vector<double>& errors);

template <class T>
HermitianPairs<T> hermitian_result(const Finding<T>& found);

}  // namespace cusk::detail::eigen
