#include "eigen/pairs.hpp"

#include <fmt/core.h>

#include <cusk/dense.hpp>

namespace cusk::detail::eigen {

template <class T>
Array<T> Pairs<T>::parts_of(int64_t i) const {
  return imaginary_parts ? stack<T>({vectors(i), (*imaginary_parts)(i)}) : vectors(i, newaxis);
}

template <class T>
Array<T> Pairs<T>::sum_of_vectors() const {
  return combine(vectors, ones<Double<T>>({size(), 1}, Device::cpu()))(0);
}

template <class T>
Pairs<T> Pairs<T>::selected(const std::vector<int64_t>& places) const {
  const auto rows_of = [&](const Array<T>& block) {
    auto rows = empty<T>({std::ssize(places), block.shape(1)}, block.device());
    for (int64_t i = 0; i < rows.shape(0); ++i) rows(i) = block(places[i]);
    return rows;
  };
  Pairs some{.vectors = rows_of(vectors)};
  if (imaginary_parts) some.imaginary_parts = rows_of(*imaginary_parts);
  for (const int64_t i : places) {
    some.values.push_back(values[i]);
    some.residuals.push_back(residuals[i]);
    some.errors.push_back(errors[i]);
    some.have_converged.push_back(have_converged[i]);
  }
  return some;
}

template <class T>
Pairs<T> Pairs<T>::best(int64_t k, const Score& score) const {
  std::vector<int64_t> places = ranking(values, score);
  places.resize(std::min(k, size()));
  return selected(places);
}

template <class T>
Pairs<T> Pairs<T>::followed_by(const Pairs& others) const {
  const auto append = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  Pairs both = *this;
  both.vectors = concatenate<T>({vectors, others.vectors});
  if (imaginary_parts) {
    both.imaginary_parts = concatenate<T>({*imaginary_parts, others.imaginary_parts.value()});
  }
  append(both.values, others.values);
  append(both.residuals, others.residuals);
  append(both.errors, others.errors);
  append(both.have_converged, others.have_converged);
  return both;
}

template <class U, class T>
Pairs<U> converted(const Pairs<T>& pairs) {
  Pairs<U> same{.values = pairs.values,
                .residuals = pairs.residuals,
                .errors = pairs.errors,
                .have_converged = pairs.have_converged};
  if constexpr (is_complex<T> && !is_complex<U>) {
    same.vectors = Array<U>(astype<U>(real(pairs.vectors)));
    same.imaginary_parts = Array<U>(astype<U>(imag(pairs.vectors)));
  } else if (!pairs.imaginary_parts) {
    same.vectors = Array<U>(astype<U>(pairs.vectors));
  } else if constexpr (is_complex<U>) {
    same.vectors = Array<U>(astype<U>(pairs.vectors + U(0, 1) * *pairs.imaginary_parts));
  } else {
    same.vectors = Array<U>(astype<U>(pairs.vectors));
    same.imaginary_parts = Array<U>(astype<U>(*pairs.imaginary_parts));
  }
  return same;
}

void fail(linalg::EigenReport& report, linalg::Status status) {
  report.status = status;
  if (status == linalg::Status::iteration_limit) {
    report.reason = fmt::format(
        "the limit of {} iterations was reached; raise maxiter, or give a sigma near the "
        "eigenvalues or a preconditioner",
        report.iterations);
  } else if (status == linalg::Status::not_finite) {
    report.reason = "a product overflowed or became NaN";
  } else {
    report.reason =
        "the true residuals stay above the tolerance; raise tol, give a sigma if far larger values "
        "swamp these, or check that a function is linear, and Hermitian where it must be";
  }
}

void complete(linalg::EigenReport& report, const std::vector<Eigenvalue>& values,
              const std::vector<double>& residuals, const std::vector<double>& errors) {
  report.residuals = residuals;
  report.error_estimates = errors;
  int swamped = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (errors[i] > std::abs(values[i]) / 10) ++swamped;
  }
  report.note =
      swamped == 0 || !report.converged()
          ? ""
          : fmt::format("{} of the values cannot be told from zero in this precision", swamped);
}

template <class T>
HermitianPairs<T> hermitian_result(const Finding<T>& found) {
  const Pairs<T>& pairs = found.pairs;
  std::vector<Real<T>> values;
  values.reserve(pairs.size());
  for (const Eigenvalue value : pairs.values) values.push_back(static_cast<Real<T>>(value.real()));
  HermitianPairs<T> result{asarray(values, pairs.vectors.device()),
                           pairs.vectors.transpose().copy(), found.report};
  complete(result.report, pairs.values, pairs.residuals, pairs.errors);
  return result;
}

#define CUSK_INSTANTIATE(T) \
  template struct Pairs<T>; \
  template HermitianPairs<T> hermitian_result(const Finding<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

template Pairs<float> converted(const Pairs<double>&);
template Pairs<double> converted(const Pairs<std::complex<double>>&);
template Pairs<std::complex<float>> converted(const Pairs<float>&);
template Pairs<std::complex<float>> converted(const Pairs<std::complex<float>>&);
template Pairs<std::complex<float>> converted(const Pairs<std::complex<double>>&);
template Pairs<std::complex<double>> converted(const Pairs<double>&);
template Pairs<std::complex<double>> converted(const Pairs<std::complex<double>>&);

}  // namespace cusk::detail::eigen
