#include "eigen/rayleigh_ritz.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/spectra.hpp>

#include "eigen/gram_schmidt.hpp"

namespace cusk::detail::eigen {

template <class T>
std::optional<RayleighRitz<T>> RayleighRitz<T>::of(const Pencil<T>& pencil, const Array<T>& basis) {
  const Small<T> g = gram(basis, apply_to_each(pencil.a, basis));
  const Small<T> b = gram(basis, pencil.mass_times(basis));
  if (!all(isfinite(g)) || !all(isfinite(b))) return std::nullopt;
  if (pencil.m && linalg::eigvalsh(b)(0).item() <= 0) pencil.refuse_mass();
  RayleighRitz found(basis);
  if (pencil.is_hermitian) {
    const auto [values, weights] = linalg::eigh(0.5 * (g + adjoint_of(g)), b);
    for (const double value : values.to_vector()) found.pairs_.values.emplace_back(value);
    found.pairs_.vectors = combine(basis, weights);
  } else {
    found.solve_general(g, b);
  }
  pencil.judge(found.pairs_);
  return found;
}

template <class T>
void RayleighRitz<T>::solve_general(const Small<T>& g, const Small<T>& b) {
  const auto [values, unit] = linalg::eig(linalg::solve(b, g));
  weights_ = eval(unit / sqrt(real(sum(conj(unit) * matmul(b, unit), 0))));
  pairs_.values = values.to_vector();
  if constexpr (is_complex<T>) {
    pairs_.vectors = combine(basis_, *weights_);
  } else {
    pairs_.vectors = combine(basis_, Small<T>(real(*weights_)));
    pairs_.imaginary_parts = combine(basis_, Small<T>(imag(*weights_)));
  }
}

template <class T>
Array<T> RayleighRitz<T>::converged_span() const {
  std::vector<int64_t> places;
  for (int64_t i = 0; i < pairs_.size(); ++i) {
    if (pairs_.have_converged[i]) places.push_back(i);
  }
  if (!weights_ || places.empty()) return pairs_.selected(places).vectors;
  if (pairs_.all_have_converged()) return basis_;
  const auto chosen = empty<Double<T>>({pairs_.size(), std::ssize(places)}, Device::cpu());
  for (int64_t j = 0; j < chosen.shape(1); ++j) {
    const auto column = (*weights_)(slice(), places[j]);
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
