#include "eigen/rayleigh_ritz.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/spectra.hpp>

#include "base/scalars.hpp"
#include "eigen/graded.hpp"
#include "eigen/gram_schmidt.hpp"

namespace cusk::detail::eigen {

template <class T>
RayleighRitz<T>::RayleighRitz(const Pencil<T>& pencil, Array<T> basis, const Small<T>& g,
                              const Small<T>& b)
    : basis_(std::move(basis)), is_hermitian_(pencil.is_hermitian) {
  Array<Eigenvalue> values;
  try {
    if (is_hermitian_) {
      const auto pairs = graded_eigh(g, b);
      values = Array<Eigenvalue>(astype<Eigenvalue>(pairs.eigenvalues));
      weights_ = Array<Eigenvalue>(astype<Eigenvalue>(pairs.eigenvectors));
    } else {
      const auto [found, unit] = linalg::eig(linalg::solve(b, g));
      const Small<T> inner = pencil.inner ? gram(basis_, apply_to_each(*pencil.inner, basis_)) : b;
      values = found;
      weights_ = eval(unit / sqrt(real(sum(conj(unit) * matmul(inner, unit), 0))));
    }
  } catch (const linalg::LinAlgError&) {
    if (pencil.m) pencil.refuse_mass();
    throw;
  }
  pairs_ = combined(basis_, weights_);
  pairs_.values = values.to_vector();
}

template <class T>
Pairs<T> RayleighRitz<T>::combined(const Array<T>& block, const Array<Eigenvalue>& weights) const {
  if constexpr (is_complex<T>) {
    return {.vectors = combine(block, weights)};
  } else {
    Pairs<T> pairs{.vectors = combine(block, Small<T>(real(weights)))};
    if (!is_hermitian_) pairs.imaginary_parts = combine(block, Small<T>(imag(weights)));
    return pairs;
  }
}

template <class T>
std::optional<RayleighRitz<T>> RayleighRitz<T>::of(const Pencil<T>& pencil, const Array<T>& basis) {
  const Small<T> g = gram(basis, apply_to_each(pencil.exact_a, basis));
  const Small<T> b = gram(basis, pencil.mass_times(basis));
  if (!all(isfinite(g)) || !all(isfinite(b))) return std::nullopt;
  RayleighRitz found(pencil, basis, g, b);
  pencil.judge(found.pairs_);
  return found;
}

template <class T>
std::optional<RayleighRitz<T>> RayleighRitz<T>::of(const Pencil<T>& pencil, const Array<T>& basis,
                                                   const Transformation<T>& inverse) {
  const Array<T> images = apply_to_each(inverse.op, basis);
  const Array<T> weighted = pencil.inner ? apply_to_each(*pencil.inner, basis) : basis;
  const Small<T> g = gram(weighted, images);
  if (!all(isfinite(g))) return std::nullopt;
  RayleighRitz found(pencil, basis, g, gram(weighted, basis));
  Pairs<T>& pairs = found.pairs_;
  const std::vector<Eigenvalue> thetas = pairs.values;
  const Array<Eigenvalue> multiples = -found.weights_ * asarray(thetas, Device::cpu());
  const Pairs<T> residuals = found.combined(concatenate<T>({images, basis}),
                                            concatenate<Eigenvalue>({found.weights_, multiples}));
  for (Eigenvalue& value : pairs.values) {
    value = inverse.lambda_of(value);
    // So little is only the rounding of the sum with sigma.
    if (std::abs(value) <= 4 * epsilon_of<T> * std::abs(*inverse.sigma)) value = 0;
  }
  pencil.judge(pairs);
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const double share = pencil.weighted_norm(residuals.parts_of(i)) / std::abs(thetas[i]);
    const double distance = std::abs(pairs.values[i] - *inverse.sigma);
    pairs.errors[i] = std::min(pairs.errors[i], (share + 4 * epsilon_of<T>)*distance);
    const double allowed = std::max(pencil.tol, std::sqrt(epsilon_of<T>)) * distance;
    if (!(pairs.errors[i] <= allowed)) pairs.have_converged[i] = false;
    // A value far below sigma loses its digits in the sum with it. Its Rayleigh quotient has them.
    if (pencil.is_hermitian && pairs.errors[i] > pencil.tol * std::abs(pairs.values[i])) {
      const Array<T> x = pairs.parts_of(i);
      const double quotient = std::real(gram(x, apply_to_each(pencil.exact_a, x)).item());
      if (std::abs(quotient - pairs.values[i]) <= pairs.errors[i]) pairs.values[i] = quotient;
    }
  }
  return found;
}

template <class T>
Array<T> RayleighRitz<T>::converged_span() const {
  std::vector<int64_t> places;
  for (int64_t i = 0; i < pairs_.size(); ++i) {
    if (pairs_.have_converged[i]) places.push_back(i);
  }
  if (is_hermitian_ || places.empty()) return pairs_.selected(places).vectors;
  if (pairs_.all_have_converged()) return basis_;
  const auto chosen = empty<Double<T>>({pairs_.size(), std::ssize(places)}, Device::cpu());
  for (int64_t j = 0; j < chosen.shape(1); ++j) {
    const auto column = weights_(slice(), places[j]);
    // Of two conjugates, one gives the real part and the other the imaginary.
    if constexpr (is_complex<T>) {
      chosen(slice(), j) = column;
    } else {
      chosen(slice(), j) =
          pairs_.values[places[j]].imag() < 0 ? Small<T>(imag(column)) : Small<T>(real(column));
    }
  }
  return combine(basis_, linalg::qr(chosen).q);
}

template <class T>
Array<T> RayleighRitz<T>::sum_of_others() const {
  auto total = zeros<T>(basis_.shape(1), basis_.device());
  for (int64_t i = 0; i < pairs_.size(); ++i) {
    if (!pairs_.have_converged[i]) add_multiple<T>(total, 1, pairs_.vectors(i), total);
  }
  return total;
}

#define CUSK_INSTANTIATE(T) template class RayleighRitz<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
